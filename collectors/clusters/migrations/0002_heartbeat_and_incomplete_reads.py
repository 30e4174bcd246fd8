"""This renames the heartbeat's model, and moves the gaps of damaged files to their own table."""

import re

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import collectors.fields

# Every pipe has the same name, so that name can't tell a whole copy from any other input.
_FILE_NAME = re.compile(r"such as (?!standard input[,:])(.*?)(?:, line \d+)?: ")


def move_file_gaps(apps, schema_editor):
    """A gap names only the first damaged file, so any source may have lost data."""
    gaps = apps.get_model("clusters", "Gap").objects.filter(source="files")
    for gap in gaps.order_by("end", "pk"):
        named = _FILE_NAME.search(gap.reason)
        apps.get_model("clusters", "IncompleteRead").objects.create(
            cluster_id=gap.cluster_id,
            reason=f"{gap.reason}.",
            until=gap.end + settings.LOOK_BACK,
            remedy={
                "captured_at": gap.end.isoformat(),
                "file": named[1] if named else "",
                "or_must_gather": True,
            },
        )
    gaps.delete()


class Migration(migrations.Migration):
    dependencies = [("clusters", "0001_initial")]

    operations = [
        # Only the model's name changes. The table keeps its own.
        migrations.AlterModelTable("pulse", "clusters_pulse"),
        migrations.RenameModel("Pulse", "Heartbeat"),
        migrations.CreateModel(
            name="IncompleteRead",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("reason", models.TextField()),
                ("sources", models.JSONField(default=list)),
                ("until", collectors.fields.MomentField(null=True)),
                ("remedy", models.JSONField(default=dict)),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="incomplete_reads",
                        to="clusters.cluster",
                    ),
                ),
            ],
        ),
        migrations.RunPython(move_file_gaps, migrations.RunPython.noop),
    ]

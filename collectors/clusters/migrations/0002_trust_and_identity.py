"""This adds incomplete reads, each cluster's identity, and the visits that poll its sources.

The gaps that damaged files left become incomplete reads.
"""

import re

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

import collectors.fields

# Every pipe has the same name, so that name can't tell a whole copy from any other input.
_FILE_NAME = re.compile(r"such as (?!standard input[,:])(.*?)(?:, line \d+)?: ")


def move_file_gaps(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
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


def add_visits(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    visit = apps.get_model("clusters", "Visit")
    ids = apps.get_model("clusters", "Source").objects.values_list("cluster", flat=True)
    visit.objects.bulk_create(visit(cluster_id=pk) for pk in ids.distinct())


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
        migrations.AddField(
            model_name="cluster",
            name="emulated_version",
            field=models.CharField(default="", editable=False, max_length=100),
        ),
        migrations.AddField(
            model_name="cluster",
            name="event_ttl_minutes",
            field=models.PositiveSmallIntegerField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="cluster",
            name="kube_system_uid",
            field=models.CharField(default="", editable=False, max_length=100),
        ),
        migrations.AddField(
            model_name="cluster",
            name="openshift_id",
            field=models.CharField(default="", editable=False, max_length=100),
        ),
        migrations.AddField(
            model_name="cluster",
            name="pods",
            field=models.BooleanField(
                default=False,
                help_text="Records containers that fail. Needs the role in deploy/rbac-pods.yaml.",
                verbose_name="watch Pods",
            ),
        ),
        migrations.AddField(
            model_name="cluster",
            name="token_file",
            field=models.TextField(default="", editable=False),
        ),
        migrations.AddField(
            model_name="cluster",
            name="ca_file",
            field=models.TextField(default="", editable=False),
        ),
        migrations.AddField(
            model_name="cluster",
            name="fleet_file",
            field=models.TextField(default="", editable=False),
        ),
        migrations.AddField(
            model_name="cluster",
            name="available",
            field=models.BooleanField(editable=False, null=True),
        ),
        migrations.AlterField(
            model_name="cluster",
            name="access",
            field=models.CharField(
                choices=[
                    ("token", "URL and token"),
                    ("pasted", "A pasted kubeconfig"),
                    ("in_cluster", "This pod's service account"),
                    ("file", "A context in a kubeconfig on the server"),
                    ("token_file", "A token in a file on the server"),
                    ("proxy", "Through its hub's proxy"),
                    ("hub", "None: only what its hub knows"),
                    ("snapshot", "None: a snapshot, fed by files"),
                ],
                default="token",
                max_length=16,
                verbose_name="credentials",
            ),
        ),
        migrations.AddIndex(
            model_name="cluster",
            index=models.Index(
                condition=models.Q(("paused", True)), fields=["id"], name="cluster_paused"
            ),
        ),
        migrations.RemoveField(model_name="source", name="lease"),
        migrations.RemoveField(model_name="source", name="lease_until"),
        migrations.RemoveField(model_name="source", name="queued_at"),
        migrations.AddField(
            model_name="source", name="empty_since", field=models.DateTimeField(null=True)
        ),
        migrations.CreateModel(
            name="Visit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "due_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, editable=False, null=True
                    ),
                ),
                ("queued_at", models.DateTimeField(editable=False, null=True)),
                ("lease", models.CharField(default="", editable=False, max_length=32)),
                ("lease_until", models.DateTimeField(editable=False, null=True)),
                ("is_unanswered", models.BooleanField(default=False)),
                ("stale_at", models.DateTimeField(null=True)),
                ("quiet", models.JSONField(default=dict)),
                (
                    "cluster",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="visit",
                        to="clusters.cluster",
                    ),
                ),
            ],
            options={"abstract": False},
        ),
        migrations.AddField(
            model_name="connectiontest",
            name="draft",
            field=models.JSONField(null=True),
        ),
        migrations.AlterField(
            model_name="connectiontest",
            name="cluster",
            field=models.OneToOneField(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="connection_test",
                to="clusters.cluster",
            ),
        ),
        migrations.RunPython(move_file_gaps, migrations.RunPython.noop),
        migrations.RunPython(add_visits, migrations.RunPython.noop),
    ]

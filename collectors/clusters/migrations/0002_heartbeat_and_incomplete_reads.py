import django.db.models.deletion
from django.db import migrations, models

import collectors.fields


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
    ]

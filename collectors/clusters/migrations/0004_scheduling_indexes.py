"""Adds the indexes that beat finds the due sources by."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("clusters", "0003_cluster_identity"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="cluster",
            index=models.Index(
                condition=models.Q(("paused", True)), fields=["id"], name="cluster_paused"
            ),
        ),
        migrations.AddIndex(
            model_name="source",
            index=models.Index(fields=["due_at", "id", "cluster", "outcome"], name="source_by_due"),
        ),
        migrations.AddIndex(
            model_name="source",
            index=models.Index(
                fields=["name", "due_at", "id", "cluster"], name="source_by_name_and_due"
            ),
        ),
        migrations.AddIndex(
            model_name="source",
            index=models.Index(fields=["name", "outcome", "cluster"], name="source_by_outcome"),
        ),
        migrations.AddIndex(
            model_name="source",
            index=models.Index(
                condition=models.Q(("queued_at__isnull", False)),
                fields=["queued_at"],
                name="source_queued",
            ),
        ),
        migrations.AddIndex(
            model_name="source",
            index=models.Index(
                condition=models.Q(("lease_until__isnull", False)),
                fields=["lease_until"],
                name="source_held",
            ),
        ),
    ]

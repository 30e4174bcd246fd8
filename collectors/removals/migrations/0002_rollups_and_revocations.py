"""Adds the rollups, which the next assessment fills, and the record of a revocation."""

from datetime import time

import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.utils import timezone

import collectors.fields


def mark_revocations(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """A waiver was revoked by moving its expiry, which is otherwise the last second of a day."""
    waivers = apps.get_model("removals", "Waiver").objects.using(schema_editor.connection.alias)
    ended = waivers.filter(expires_at__lte=timezone.now()).values_list("pk", "expires_at")
    for pk, expires_at in list(ended):
        if expires_at.time() != time(23, 59, 59):
            waivers.filter(pk=pk).update(revoked_at=expires_at)


class Migration(migrations.Migration):
    dependencies = [
        ("clusters", "0001_initial"),
        ("removals", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="waiver",
            name="revoked_at",
            field=collectors.fields.MomentField(null=True),
        ),
        migrations.AddField(
            model_name="waiver",
            name="revoked_by",
            field=models.TextField(db_default=""),
        ),
        migrations.AddField(
            model_name="waiver",
            name="finding",
            field=models.TextField(db_default="", default=""),
        ),
        migrations.AddField(
            model_name="waiver",
            name="finding_title",
            field=models.TextField(db_default="", default=""),
        ),
        migrations.CreateModel(
            name="CallerRollup",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("first_target", models.IntegerField()),
                ("last_target", models.IntegerField()),
                ("key", models.BigIntegerField()),
                ("name", collectors.fields.NameField()),
                ("user", models.TextField()),
                ("owner", collectors.fields.NameField()),
                ("blocks", models.SmallIntegerField()),
                ("frees", models.SmallIntegerField()),
                ("requests", models.BigIntegerField()),
                ("removed_in", models.IntegerField()),
                ("changes", models.JSONField()),
                ("changes_key", models.BigIntegerField()),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="clusters.cluster",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=[
                            "key",
                            "changes_key",
                            "first_target",
                            "last_target",
                            "cluster",
                            "blocks",
                            "frees",
                            "requests",
                            "id",
                        ],
                        name="caller_by_key",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="VerdictRollup",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("first_target", models.IntegerField()),
                ("last_target", models.IntegerField()),
                ("outcome", models.SmallIntegerField()),
                ("blocking_apis", models.IntegerField()),
                ("minor", models.IntegerField()),
                ("is_openshift", models.BooleanField()),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="clusters.cluster",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=[
                            "first_target",
                            "last_target",
                            "outcome",
                            "blocking_apis",
                            "cluster",
                            "minor",
                            "is_openshift",
                        ],
                        name="verdict_by_target",
                    )
                ],
            },
        ),
        migrations.RunPython(mark_revocations, migrations.RunPython.noop),
    ]

"""This makes the tables of assessments, findings and changes."""

import datetime
from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import collectors.fields


def record_time_without_changes(apps: Any, editor: Any) -> None:
    """The clusters that exist already were read by a release that had no timeline."""
    gap, now = apps.get_model("clusters", "Gap"), django.utils.timezone.now()
    reason = "An earlier release of Watchkeeper read this time, and kept no changes."
    clusters = apps.get_model("clusters", "Cluster")._base_manager.values_list("pk", "created_at")
    gap.objects.bulk_create(
        gap(cluster_id=pk, source="timeline", start=added, end=now, reason=reason)
        for pk, added in clusters
    )


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("clusters", "0002_trust_and_identity"),
    ]

    operations = [
        migrations.CreateModel(
            name="Assessor",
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
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Assessment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("subject", models.CharField(max_length=40)),
                ("tone", models.SmallIntegerField(default=2)),
                ("text", models.TextField(default="")),
                ("detail", models.TextField(default="")),
                ("url", models.TextField(default="")),
                ("weight", models.BigIntegerField(default=0)),
                ("figures", models.JSONField(default=dict)),
                ("sources", models.JSONField(default=list)),
                ("unread_sources", models.JSONField(default=list)),
                ("trust_level", models.SmallIntegerField(default=3)),
                ("trusted_tone", models.SmallIntegerField(default=2)),
                ("rules", models.BigIntegerField(default=0)),
                (
                    "assessed_at",
                    collectors.fields.MomentField(
                        default=datetime.datetime(1970, 1, 1, 0, 0, tzinfo=datetime.UTC)
                    ),
                ),
                (
                    "valid_until",
                    collectors.fields.MomentField(
                        default=datetime.datetime(1970, 1, 1, 0, 0, tzinfo=datetime.UTC)
                    ),
                ),
                ("revision", models.BigIntegerField(default=0)),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assessments",
                        to="clusters.cluster",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["subject", "rules", "valid_until", "trust_level", "cluster"],
                        name="assessment_current",
                    ),
                    models.Index(
                        fields=[
                            "cluster",
                            "subject",
                            "trusted_tone",
                            "weight",
                            "rules",
                            "valid_until",
                        ],
                        name="assessment_ranking",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        models.F("cluster"), models.F("subject"), name="one_assessment"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Finding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("subject", models.CharField(max_length=40)),
                ("check_name", collectors.fields.NameField()),
                ("kind", collectors.fields.NameField()),
                ("namespace", collectors.fields.NameField()),
                ("name", collectors.fields.NameField()),
                ("key", models.TextField()),
                ("identity", models.BigIntegerField()),
                ("group", models.BigIntegerField()),
                ("severity_rank", models.SmallIntegerField()),
                ("title", models.TextField()),
                ("message", models.TextField()),
                ("fix", models.TextField()),
                ("url", models.TextField()),
                ("managed_cluster", collectors.fields.NameField()),
                ("details", models.JSONField()),
                ("sources", models.JSONField()),
                ("was_confirmed", models.BooleanField()),
                ("since", collectors.fields.MomentField()),
                ("until", collectors.fields.MomentField(null=True)),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="findings",
                        to="clusters.cluster",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["cluster", "until"], name="finding_by_cluster"),
                    models.Index(
                        fields=["until", "severity_rank", "since", "id"], name="finding_in_order"
                    ),
                    models.Index(
                        fields=[
                            "until",
                            "group",
                            "severity_rank",
                            "since",
                            "cluster",
                            "subject",
                            "check_name",
                        ],
                        name="finding_by_group",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        models.F("cluster"),
                        models.F("subject"),
                        models.F("identity"),
                        condition=models.Q(("until", None)),
                        name="one_open_finding",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("series", models.BigIntegerField()),
                ("time", collectors.fields.MomentField()),
                ("until", collectors.fields.MomentField()),
                ("reported_at", collectors.fields.MomentField(null=True)),
                ("is_transition", models.BooleanField(default=True)),
                ("is_polled", models.BooleanField(default=False)),
                ("lane", models.CharField(max_length=12)),
                ("kind", collectors.fields.NameField()),
                ("namespace", collectors.fields.NameField(default="")),
                ("name", collectors.fields.NameField()),
                ("what", collectors.fields.NameField()),
                ("before", models.TextField(null=True)),
                ("after", models.TextField()),
                ("message", models.TextField(default="")),
                ("tone", models.SmallIntegerField(default=0)),
                ("node", collectors.fields.NameField(default="")),
                ("managed_cluster", collectors.fields.NameField(default="")),
                ("url", models.TextField(default="")),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="clusters.cluster",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["time", "id"], name="change_in_order"),
                    models.Index(fields=["cluster", "time", "id"], name="change_by_cluster"),
                    models.Index(fields=["cluster", "until"], name="change_by_end"),
                    models.Index(fields=["series", "until"], name="change_by_series"),
                    models.Index(
                        condition=models.Q(("managed_cluster", ""), _negated=True),
                        fields=["cluster", "managed_cluster", "until"],
                        name="change_on_hub",
                    ),
                ],
            },
        ),
        migrations.RunPython(record_time_without_changes, migrations.RunPython.noop),
    ]

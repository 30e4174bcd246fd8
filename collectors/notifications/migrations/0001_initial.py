import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import collectors.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("findings", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Rule",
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
                ("name", models.CharField(max_length=100, unique=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("findings", "Findings"),
                            ("events", "Events"),
                            ("daily", "A daily digest"),
                            ("weekly", "A weekly digest"),
                        ],
                        default="findings",
                        max_length=8,
                        verbose_name="sends",
                    ),
                ),
                ("paused", models.BooleanField(default=False)),
                ("sealed_destination", models.TextField(editable=False)),
                ("service", models.CharField(editable=False, max_length=100)),
                ("fleet_file", models.TextField(default="", editable=False)),
                (
                    "severity",
                    models.CharField(
                        choices=[("error", "error"), ("warning", "warning"), ("info", "info")],
                        default="warning",
                        max_length=8,
                    ),
                ),
                ("subjects", models.JSONField(blank=True, default=list)),
                ("checks", models.JSONField(blank=True, default=list)),
                ("clusters", models.JSONField(blank=True, default=list)),
                ("labels", models.JSONField(blank=True, default=list)),
                ("resolved", models.BooleanField(default=True, verbose_name="say when one closes")),
                ("events", models.TextField(blank=True)),
                (
                    "quiet_minutes",
                    models.PositiveIntegerField(
                        default=60,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(43200),
                        ],
                    ),
                ),
                (
                    "digest_hour",
                    models.PositiveSmallIntegerField(
                        default=8,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(23),
                        ],
                    ),
                ),
                (
                    "hourly_cap",
                    models.PositiveSmallIntegerField(
                        default=20,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                    ),
                ),
                (
                    "started_at",
                    collectors.fields.MomentField(
                        default=django.utils.timezone.now, editable=False
                    ),
                ),
                ("swept_at", collectors.fields.MomentField(editable=False, null=True)),
                ("grouping_since", collectors.fields.MomentField(editable=False, null=True)),
                ("last_finding", models.BigIntegerField(editable=False, null=True)),
                ("held_since", collectors.fields.MomentField(editable=False, null=True)),
                ("is_broken", models.BooleanField(default=False, editable=False)),
            ],
            options={
                "verbose_name": "notification rule",
            },
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.BigIntegerField()),
                (
                    "cause",
                    models.CharField(
                        choices=[
                            ("", "Evidence"),
                            ("worsened", "Worsened"),
                            ("backlog", "Backlog"),
                            ("replaced", "Replaced"),
                        ],
                        default="",
                        max_length=8,
                    ),
                ),
                ("changed_at", collectors.fields.MomentField()),
                ("last_transition", collectors.fields.MomentField()),
                ("transitions", models.PositiveIntegerField(default=0)),
                ("waiting_since", collectors.fields.MomentField(null=True)),
                (
                    "reported",
                    models.CharField(
                        choices=[("", "Nothing"), ("open", "Open"), ("flapping", "Flapping")],
                        default="",
                        max_length=8,
                    ),
                ),
                ("reported_rank", models.SmallIntegerField(default=0)),
                (
                    "finding",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notices",
                        to="findings.finding",
                    ),
                ),
                (
                    "rule",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notices",
                        to="notifications.rule",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("waiting_since__isnull", False)),
                        fields=["rule", "waiting_since"],
                        name="notice_waiting",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(models.F("rule"), models.F("key"), name="one_notice")
                ],
            },
        ),
        migrations.CreateModel(
            name="Mute",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.BigIntegerField()),
                ("until", collectors.fields.MomentField()),
                (
                    "rule",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mutes",
                        to="notifications.rule",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(models.F("rule"), models.F("key"), name="one_mute")
                ],
            },
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.TextField()),
                ("body", models.TextField()),
                ("level", models.CharField(max_length=8)),
                ("is_test", models.BooleanField(default=False)),
                ("written_at", collectors.fields.MomentField(default=django.utils.timezone.now)),
                (
                    "send_at",
                    collectors.fields.MomentField(default=django.utils.timezone.now, null=True),
                ),
                ("sent_at", collectors.fields.MomentField(null=True)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("error", models.TextField(default="")),
                ("is_set_aside", models.BooleanField(default=False)),
                (
                    "rule",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="messages",
                        to="notifications.rule",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["rule", "written_at"], name="message_by_rule"),
                    models.Index(
                        condition=models.Q(("send_at__isnull", False)),
                        fields=["rule", "attempts"],
                        name="message_waiting",
                    ),
                ],
            },
        ),
    ]

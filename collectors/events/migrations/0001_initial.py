import django.db.models.deletion
from django.db import migrations, models

import collectors.events.models
import collectors.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("clusters", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Pattern",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.BigIntegerField(unique=True)),
                ("reason", collectors.fields.NameField()),
                ("kind", collectors.fields.NameField()),
                ("problem", models.BooleanField()),
                ("template", collectors.fields.NameField()),
            ],
        ),
        migrations.CreateModel(
            name="Text",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.BigIntegerField(unique=True)),
                ("is_name", models.BooleanField()),
                ("body", collectors.fields.NameField()),
                ("folded", models.TextField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        collectors.events.models.Opening("body"),
                        condition=models.Q(("is_name", False)),
                        name="text_opening",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.BigIntegerField()),
                ("first_seen", collectors.fields.MomentField()),
                ("last_seen", collectors.fields.MomentField()),
                ("count", models.IntegerField()),
                ("version", models.BigIntegerField()),
                ("object_key", models.BigIntegerField()),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="clusters.cluster",
                    ),
                ),
                (
                    "pattern",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="events.pattern",
                    ),
                ),
                (
                    "message",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="events.text",
                    ),
                ),
                ("type", collectors.fields.NameField()),
                ("reason", collectors.fields.NameField()),
                ("kind", collectors.fields.NameField()),
                ("namespace", collectors.fields.NameField()),
                ("source", collectors.fields.NameField()),
                ("node", collectors.fields.NameField()),
                ("object", collectors.fields.NameField()),
                ("name", collectors.fields.NameField()),
                ("packed_details", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="HourTotal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("hour", models.BigIntegerField()),
                ("type", collectors.fields.NameField()),
                ("occurrences", models.BigIntegerField()),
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
                "constraints": [
                    models.UniqueConstraint(
                        models.F("hour"),
                        models.F("cluster"),
                        models.F("type"),
                        name="one_hour_total",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Observation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("since", models.BigIntegerField()),
                ("before", models.IntegerField()),
                ("seen", models.BigIntegerField()),
                ("total", models.IntegerField()),
                (
                    "event",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="observations",
                        to="events.event",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["event", "seen"], name="observation_event")],
            },
        ),
        migrations.CreateModel(
            name="Sighting",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("first_seen", collectors.fields.MomentField()),
                ("last_seen", collectors.fields.MomentField()),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="clusters.cluster",
                    ),
                ),
                (
                    "pattern",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="events.pattern",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("pattern"), models.F("cluster"), name="one_sighting"
                    )
                ],
            },
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["last_seen", "id", "first_seen"], name="event_last_seen"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["first_seen", "id", "last_seen"], name="event_first_seen"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["cluster", "last_seen"], name="event_cluster"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["count", "last_seen"], name="event_count"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["type", "last_seen"], name="event_type"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["reason", "last_seen"], name="event_reason"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["kind", "last_seen"], name="event_kind"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["namespace", "last_seen"], name="event_namespace"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["source", "last_seen"], name="event_source"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["node", "last_seen"], name="event_node"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["object", "last_seen"], name="event_object"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["message", "last_seen"], name="event_message"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                fields=[
                    "pattern",
                    "cluster",
                    "last_seen",
                    "first_seen",
                    "object_key",
                    "type",
                    "reason",
                    "kind",
                ],
                name="event_pattern",
            ),
        ),
        migrations.AddConstraint(
            model_name="event",
            constraint=models.UniqueConstraint(
                models.F("name"), models.F("cluster"), models.F("key"), name="one_event"
            ),
        ),
    ]

"""This makes the tables of stored objects and their listings."""

import django.db.models.deletion
from django.db import migrations, models

import collectors.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("clusters", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Listing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("group", collectors.fields.NameField()),
                ("kind", collectors.fields.NameField()),
                ("is_polled", models.BooleanField(default=False)),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="clusters.cluster",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("cluster"), models.F("group"), models.F("kind"), name="one_listing"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="StoredObject",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("group", collectors.fields.NameField()),
                ("kind", collectors.fields.NameField()),
                ("namespace", collectors.fields.NameField()),
                ("name", collectors.fields.NameField()),
                ("body", models.TextField()),
                ("is_polled", models.BooleanField()),
                ("seen_at", collectors.fields.MomentField()),
                ("version", models.BigIntegerField()),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="clusters.cluster",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("cluster"),
                        models.F("group"),
                        models.F("kind"),
                        models.F("namespace"),
                        models.F("name"),
                        name="one_stored_object",
                    )
                ],
            },
        ),
    ]

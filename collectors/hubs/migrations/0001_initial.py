"""This adds the discovery settings of hubs, and what each said of its clusters."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("clusters", "0002_trust_and_identity"),
    ]

    operations = [
        migrations.CreateModel(
            name="Discovery",
            fields=[
                (
                    "hub",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="discovery",
                        serialize=False,
                        to="clusters.cluster",
                    ),
                ),
                ("selector", models.TextField(default="")),
                ("proxy", models.TextField(default="")),
                ("ca_certificate", models.TextField(default="")),
                ("ca_file", models.TextField(default="")),
                ("service_account", models.TextField(default="")),
            ],
        ),
        migrations.CreateModel(
            name="Member",
            fields=[
                (
                    "cluster",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="member",
                        serialize=False,
                        to="clusters.cluster",
                    ),
                ),
                ("hub_name", models.CharField(db_index=True, max_length=100)),
                ("condition", models.CharField(default="", max_length=16)),
                ("label_keys", models.JSONField(default=list)),
                ("inherited", models.JSONField(default=dict)),
                ("has_left", models.BooleanField(default=False)),
                ("resumes_on_return", models.BooleanField(default=False)),
                ("token_digest", models.BigIntegerField(null=True)),
                ("answered_at", models.DateTimeField(null=True)),
                ("is_at_fault", models.BooleanField(default=False)),
            ],
        ),
    ]

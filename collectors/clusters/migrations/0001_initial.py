import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import collectors.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="Pulse",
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
                ("beat_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("worker_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Upkeep",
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
            name="Cluster",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    collectors.fields.NameSlugField(
                        help_text="Used in links and the API. It can't be changed.",
                        max_length=100,
                        unique=True,
                    ),
                ),
                ("labels", models.JSONField(blank=True, default=dict)),
                (
                    "access",
                    models.CharField(
                        choices=[
                            ("token", "URL and token"),
                            ("pasted", "A pasted kubeconfig"),
                            ("in_cluster", "This pod's service account"),
                            ("file", "A context in a kubeconfig on the server"),
                            ("snapshot", "None: a snapshot, fed by files"),
                        ],
                        default="token",
                        max_length=16,
                        verbose_name="credentials",
                    ),
                ),
                (
                    "url",
                    models.CharField(blank=True, max_length=500, verbose_name="API server URL"),
                ),
                ("ca_certificate", models.TextField(blank=True)),
                ("verify_tls", models.BooleanField(default=True, verbose_name="verify TLS")),
                (
                    "proxy_url",
                    models.CharField(blank=True, max_length=500, verbose_name="proxy URL"),
                ),
                ("sealed_secrets", models.TextField(default="", editable=False)),
                ("kubeconfig_path", models.TextField(default="", editable=False)),
                ("context", models.TextField(blank=True)),
                ("paused", models.BooleanField(default=False)),
                (
                    "poll_interval",
                    models.PositiveIntegerField(
                        default=60,
                        help_text="Seconds, from 5 to 1,800. Clusters forget events after about an hour.",
                        validators=[
                            django.core.validators.MinValueValidator(5),
                            django.core.validators.MaxValueValidator(1800),
                        ],
                    ),
                ),
                (
                    "retention_days",
                    models.PositiveIntegerField(
                        default=30,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(3650),
                        ],
                    ),
                ),
                ("namespaces", models.JSONField(blank=True, default=list)),
                (
                    "read_helm_releases",
                    models.BooleanField(
                        default=False,
                        help_text="Looks for removed APIs in deployed releases. Needs the right to list Secrets.",
                        verbose_name="read Helm releases",
                    ),
                ),
                (
                    "name_on_hub",
                    models.CharField(
                        blank=True,
                        help_text="Its ManagedCluster's name, if that differs.",
                        max_length=253,
                    ),
                ),
                (
                    "kubernetes_version",
                    models.CharField(default="", editable=False, max_length=100),
                ),
                ("openshift_version", models.CharField(default="", editable=False, max_length=100)),
                ("version_read_at", models.DateTimeField(editable=False, null=True)),
                ("captured_at", models.DateTimeField(editable=False, null=True)),
                ("is_sample", models.BooleanField(default=False, editable=False)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                ("retired", models.BooleanField(default=False, editable=False)),
                (
                    "groups",
                    models.ManyToManyField(
                        blank=True,
                        help_text="If any are chosen, only their members and admins see this cluster.",
                        related_name="clusters",
                        to="auth.group",
                    ),
                ),
                (
                    "hub",
                    models.ForeignKey(
                        blank=True,
                        help_text="The OCM or ACM hub that manages this cluster, so its policies count once.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="clusters.cluster",
                    ),
                ),
            ],
            options={
                "permissions": [("operate", "Can poll, upload and waive")],
            },
        ),
        migrations.CreateModel(
            name="ConnectionTest",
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
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("pending", "Not polled yet"),
                            ("ok", "OK"),
                            ("not_installed", "Not installed"),
                            ("forbidden", "Not permitted"),
                            ("unauthorized", "Credentials refused"),
                            ("unreachable", "Unreachable"),
                            ("error", "Error"),
                            ("stale", "Stale"),
                        ],
                        default="pending",
                        max_length=16,
                    ),
                ),
                ("message", models.TextField(default="")),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "cluster",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="connection_test",
                        to="clusters.cluster",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Gap",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source", models.CharField(max_length=40)),
                ("start", collectors.fields.MomentField()),
                ("end", collectors.fields.MomentField()),
                ("reason", models.TextField()),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="gaps",
                        to="clusters.cluster",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Source",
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
                ("name", models.CharField(max_length=40)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("pending", "Not polled yet"),
                            ("ok", "OK"),
                            ("not_installed", "Not installed"),
                            ("forbidden", "Not permitted"),
                            ("unauthorized", "Credentials refused"),
                            ("unreachable", "Unreachable"),
                            ("error", "Error"),
                            ("stale", "Stale"),
                        ],
                        default="pending",
                        max_length=16,
                    ),
                ),
                ("error", models.TextField(default="")),
                ("behind", models.BooleanField(default=False)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("cursor", models.JSONField(default=dict)),
                ("last_attempt", models.DateTimeField(null=True)),
                ("last_success", models.DateTimeField(null=True)),
                ("seconds_taken", models.FloatField(null=True)),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sources",
                        to="clusters.cluster",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("cluster"), models.F("name"), name="one_source"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Upgrade",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", collectors.fields.MomentField()),
                ("version", models.CharField(max_length=120)),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="upgrades",
                        to="clusters.cluster",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("cluster"), models.F("at"), models.F("version"), name="one_upgrade"
                    )
                ],
            },
        ),
    ]

"""Adds the rollups. Judging fills them, as it does for any cluster that has no membership."""

import django.db.models.deletion
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

import collectors.fields


def fill_new_columns(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    """Update each template only once, or PostgreSQL refuses to alter the table afterwards."""
    templates = apps.get_model("policies", "Template").objects
    limits = dict(apps.get_model("clusters", "Cluster").objects.values_list("pk", "namespaces"))
    rows = []
    for pk, cluster, origin, policy, place, gone, namespace in templates.values_list(
        "pk", "cluster", "origin", "policy", "managed_cluster", "gone", "holder__namespace"
    ).iterator():
        policy_key, place = collectors.fields.digest(origin, policy), place[:253]
        replica_key = collectors.fields.digest(cluster, policy_key, place)
        is_unread = bool(gone and limits[cluster] and namespace not in ["", *limits[cluster]])
        rows.append((policy_key, replica_key, place, is_unread, pk))
    with editor.connection.cursor() as cursor:
        cursor.executemany(
            "UPDATE policies_template SET quoted_message = message_id, policy_key = %s,"
            " replica_key = %s, managed_cluster = %s, is_unread = %s WHERE id = %s",
            rows,
        )


class Migration(migrations.Migration):
    dependencies = [
        ("clusters", "0001_initial"),
        ("policies", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Checkpoint",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("time", collectors.fields.MomentField()),
                ("tracker", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Contribution",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("replica_key", models.BigIntegerField()),
                ("day", models.BigIntegerField()),
                ("policy_key", models.BigIntegerField()),
                ("duplicate_group", models.BigIntegerField()),
                ("counts", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "cluster",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="policy_membership",
                        serialize=False,
                        to="clusters.cluster",
                    ),
                ),
                ("group", models.BigIntegerField()),
                ("own_group", models.BigIntegerField(null=True)),
                ("captured_at", collectors.fields.MomentField(null=True)),
                ("retention_days", models.PositiveIntegerField()),
                ("basis", models.BigIntegerField()),
                ("is_trusted", models.BooleanField()),
            ],
        ),
        migrations.CreateModel(
            name="Rollup",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("group", models.BigIntegerField()),
                ("duplicate_group", models.BigIntegerField()),
                ("bucket", models.BigIntegerField()),
                ("policy_key", models.BigIntegerField()),
                ("measure", collectors.fields.NameField()),
                ("count", models.BigIntegerField()),
                ("offset", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="StateInterval",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("state", models.CharField(max_length=12)),
                ("start", collectors.fields.MomentField(db_index=True)),
                ("end", collectors.fields.MomentField(db_index=True, null=True)),
            ],
        ),
        migrations.AddField(
            model_name="message",
            name="rules_version",
            field=models.SmallIntegerField(default=1),
        ),
        migrations.AddField(
            model_name="template",
            name="changed_since",
            field=collectors.fields.MomentField(null=True),
        ),
        migrations.AddField(
            model_name="template",
            name="duplicate_group",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="template",
            name="duplicate_of",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="template",
            name="group",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="template",
            name="policy_key",
            field=models.BigIntegerField(default=0),
        ),
        migrations.CreateModel(
            name="Downtime",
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
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="clusters.cluster",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Pruning",
            fields=[
                (
                    "cluster",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="clusters.cluster",
                    ),
                ),
                ("until", collectors.fields.MomentField()),
            ],
        ),
        migrations.AddField(
            model_name="template", name="categories", field=models.TextField(default="")
        ),
        migrations.AddField(
            model_name="template", name="controls", field=models.TextField(default="")
        ),
        migrations.AddField(
            model_name="template", name="is_classified", field=models.BooleanField(default=False)
        ),
        migrations.AddField(
            model_name="template", name="is_unread", field=models.BooleanField(default=False)
        ),
        migrations.AddField(
            model_name="template",
            name="quoted_message",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="template",
            name="replica_key",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="template",
            name="rules_version",
            field=models.SmallIntegerField(default=101),
        ),
        migrations.AddField(
            model_name="template",
            name="unavailable_since",
            field=collectors.fields.MomentField(null=True),
        ),
        migrations.AddField(
            model_name="template",
            name="contents",
            field=models.TextField(default=""),
        ),
        migrations.AddIndex(
            model_name="template",
            index=models.Index(
                condition=models.Q(("contents", ""), _negated=True),
                fields=["cluster", "managed_cluster"],
                name="template_contents",
            ),
        ),
        migrations.CreateModel(
            name="ManagedVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=253)),
                ("kubernetes", models.CharField(max_length=100)),
                ("openshift", models.CharField(max_length=100)),
                ("read_at", collectors.fields.MomentField()),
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
                        models.F("cluster"), models.F("name"), name="one_managed_version"
                    )
                ],
            },
        ),
        migrations.RunPython(fill_new_columns, migrations.RunPython.noop),
        migrations.AlterField(
            model_name="template",
            name="cluster",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="clusters.cluster",
            ),
        ),
        migrations.AddIndex(
            model_name="episode",
            index=models.Index(fields=["end"], name="episode_end"),
        ),
        migrations.AddIndex(
            model_name="span",
            index=models.Index(fields=["cluster", "kind", "end"], name="span_end"),
        ),
        migrations.AddIndex(
            model_name="template",
            index=models.Index(fields=["cluster", "managed_cluster"], name="template_place"),
        ),
        migrations.AddIndex(
            model_name="template",
            index=models.Index(fields=["policy_key", "cluster"], name="template_policy"),
        ),
        migrations.AddIndex(
            model_name="template",
            index=models.Index(fields=["replica_key"], name="template_replica"),
        ),
        migrations.AddIndex(
            model_name="template",
            index=models.Index(
                fields=[
                    "cluster",
                    "state",
                    "gone",
                    "unavailable_since",
                    "rules_version",
                    "is_unread",
                ],
                name="template_state",
            ),
        ),
        migrations.AddIndex(
            model_name="template",
            index=models.Index(
                condition=models.Q(("changed_since__isnull", False)),
                fields=["cluster"],
                name="template_changed",
            ),
        ),
        migrations.AddIndex(
            model_name="template",
            index=models.Index(
                condition=models.Q(("unavailable_since__isnull", False)),
                fields=["cluster"],
                name="template_unavailable",
            ),
        ),
        migrations.AddIndex(
            model_name="template",
            index=models.Index(
                condition=models.Q(("fault_since__isnull", False)),
                fields=["cluster"],
                name="template_fault",
            ),
        ),
        migrations.AddIndex(
            model_name="template",
            index=models.Index(
                condition=models.Q(("duplicate_of__isnull", False)),
                fields=["duplicate_of"],
                name="template_duplicate",
            ),
        ),
        migrations.AddField(
            model_name="checkpoint",
            name="cluster",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="clusters.cluster"
            ),
        ),
        migrations.AddField(
            model_name="checkpoint",
            name="template",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="checkpoints",
                to="policies.template",
            ),
        ),
        migrations.AddField(
            model_name="contribution",
            name="cluster",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="clusters.cluster"
            ),
        ),
        migrations.AddIndex(
            model_name="template",
            index=models.Index(
                condition=models.Q(("is_classified", False)),
                fields=["cluster"],
                name="template_unclassified",
            ),
        ),
        migrations.AddIndex(
            model_name="membership",
            index=models.Index(fields=["group", "retention_days"], name="membership_group"),
        ),
        migrations.AddConstraint(
            model_name="rollup",
            constraint=models.UniqueConstraint(
                models.F("group"),
                models.F("duplicate_group"),
                models.F("bucket"),
                models.F("policy_key"),
                models.F("measure"),
                name="one_rollup",
            ),
        ),
        migrations.AddField(
            model_name="stateinterval",
            name="cluster",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="clusters.cluster"
            ),
        ),
        migrations.AddField(
            model_name="stateinterval",
            name="template",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="intervals",
                to="policies.template",
            ),
        ),
        migrations.AddConstraint(
            model_name="checkpoint",
            constraint=models.UniqueConstraint(
                models.F("template"), models.F("time"), name="one_checkpoint"
            ),
        ),
        migrations.AddConstraint(
            model_name="contribution",
            constraint=models.UniqueConstraint(
                models.F("replica_key"), models.F("day"), name="one_contribution"
            ),
        ),
    ]

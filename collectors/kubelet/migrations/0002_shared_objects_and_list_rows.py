"""This moves the stored objects to `collectors.objects`, and adds the rows of the lists."""

from typing import Any

import django.db.models.deletion
from django.db import migrations, models
from django.utils import timezone

import collectors.fields

GROUP = "CASE kind WHEN 'Node' THEN '' ELSE 'machineconfiguration.openshift.io' END"


def move_objects(apps: Any, editor: Any) -> None:
    editor.execute(
        'INSERT INTO objects_listing (cluster_id, "group", kind, is_polled) '
        f"SELECT cluster_id, {GROUP}, kind, whole_at IS NOT NULL FROM kubelet_listing"
    )
    # The old rows don't say where they came from, but only a file can be dated in the future.
    editor.execute(
        "INSERT INTO objects_storedobject "
        '(cluster_id, "group", kind, namespace, name, body, seen_at, version, is_polled) '
        f"SELECT cluster_id, {GROUP}, kind, '', name, body, seen_at, version, "
        "seen_at <= %s AND EXISTS (SELECT 1 FROM kubelet_listing AS listing "
        "WHERE listing.cluster_id = stored.cluster_id AND listing.kind = stored.kind "
        "AND whole_at IS NOT NULL) FROM kubelet_storedobject AS stored",
        [collectors.fields.to_micros(timezone.now())],
    )
    # A first list of nodes may be under way. Its next pages must not delete its earlier ones.
    sources = apps.get_model("clusters", "Source").objects.filter(name="kubeletconfigs")
    nodes = apps.get_model("objects", "StoredObject").objects.filter(kind="Node")
    for cluster, cursor in sources.values_list("cluster", "cursor"):
        if cursor.get("nodes/", {}).get("next_page"):
            nodes.filter(cluster=cluster, seen_at__lte=timezone.now()).update(is_polled=True)
    # PostgreSQL can't change a table while its foreign keys wait to be checked.
    editor.connection.check_constraints(["objects_listing", "objects_storedobject"])


class Migration(migrations.Migration):
    dependencies = [("kubelet", "0001_initial"), ("objects", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="ClusterRow",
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
                ("config_count", models.IntegerField()),
                ("lacks_configs", models.BooleanField()),
                ("not_checked_count", models.IntegerField()),
                ("not_checked", models.JSONField()),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["lacks_configs", "not_checked_count", "config_count", "cluster"],
                        name="kubelet_totals",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="FindingRow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("cluster_name", collectors.fields.NameField()),
                ("config", collectors.fields.NameField()),
                ("field", collectors.fields.NameField()),
                ("rule", collectors.fields.NameField()),
                ("effect_rank", models.SmallIntegerField()),
                ("message", collectors.fields.NameField()),
                ("fix", models.TextField()),
                ("owner", models.TextField()),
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
            name="PoolRow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("cluster_name", collectors.fields.NameField()),
                ("name", collectors.fields.NameField()),
                ("rollout", models.CharField(max_length=10)),
                ("machines", models.BigIntegerField(null=True)),
                ("updated_machines", models.BigIntegerField(null=True)),
                ("winner", models.TextField()),
                ("winner_pool", models.TextField()),
                ("refused_count", models.IntegerField()),
                ("lost_count", models.IntegerField()),
                ("trouble_rank", models.SmallIntegerField()),
                ("settings", models.TextField()),
                ("settings_digest", models.BigIntegerField(null=True)),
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
        migrations.AddIndex(
            model_name="findingrow",
            index=models.Index(
                fields=["effect_rank", "cluster_name", "config", "cluster"],
                name="kubelet_finding_by_effect",
            ),
        ),
        migrations.AddIndex(
            model_name="findingrow",
            index=models.Index(fields=["cluster_name", "config"], name="kubelet_finding_by_config"),
        ),
        migrations.AddIndex(
            model_name="poolrow",
            index=models.Index(
                fields=["trouble_rank", "cluster_name", "name"], name="kubelet_pool_order"
            ),
        ),
        migrations.AddIndex(
            model_name="poolrow",
            index=models.Index(
                fields=["name", "settings_digest", "lost_count", "cluster", "id"],
                name="kubelet_pool_by_settings",
            ),
        ),
        migrations.RunPython(move_objects),
        migrations.DeleteModel("Listing"),
        migrations.DeleteModel("StoredObject"),
    ]

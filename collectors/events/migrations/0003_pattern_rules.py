"""Records which rules made the patterns, and counts a Node once though its events are spread.

The key that objects are counted by held the event's namespace, even for kinds that have none.
"""

from typing import Any

from django.db import migrations, models

from collectors.fields import digest

CLUSTER_SCOPED = [
    *("Node", "Namespace", "PersistentVolume", "StorageClass", "VolumeAttachment"),
    *("VolumeSnapshotContent", "CertificateSigningRequest", "CustomResourceDefinition"),
    *("ClusterOperator", "ClusterVersion", "MachineConfigPool", "ManagedCluster"),
    *("ClusterPolicy", "ClusterIssuer", "NodeClaim"),
]


def drop_namespaces_from_keys(apps: Any, editor: Any) -> None:
    events = apps.get_model("events", "Event").objects.filter(kind__in=CLUSTER_SCOPED)
    keys = [
        (digest(cluster, "", name), pk)
        for pk, cluster, name in events.values_list("pk", "cluster", "object").iterator()
    ]
    with editor.connection.cursor() as cursor:
        cursor.executemany("UPDATE events_event SET object_key = %s WHERE id = %s", keys)


class Migration(migrations.Migration):
    dependencies = [("events", "0002_search_index")]
    operations = [
        migrations.CreateModel(
            name="PatternRules",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.IntegerField(default=1)),
                ("next_version", models.IntegerField(default=1)),
                ("redone_up_to", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.RunPython(drop_namespaces_from_keys, migrations.RunPython.noop),
    ]

"""This stores the version of each of a hub's managed clusters, as its ManagedCluster gives it."""

from collections.abc import Iterable
from datetime import datetime

from collectors.clusters.models import Cluster
from collectors.policies.models import ManagedVersion
from collectors.policies.parse import ClusterCondition
from collectors.storage import bulk


def store_versions(hub: Cluster, seen: Iterable[ClusterCondition], read_at: datetime) -> bool:
    """Return whether a version changed. The latest reading that gives one counts."""
    given = {each.name: each.versions for each in seen if any(each.versions)}
    stored = ManagedVersion.objects.filter(cluster=hub)
    for name, at, *versions in stored.values_list("name", "read_at", "kubernetes", "openshift"):
        # Files come in any order, so a snapshot notes a later reading of the same version too.
        is_same = tuple(versions) == given.get(name) and not hub.is_snapshot
        if is_same or at > read_at:
            given.pop(name, None)
    rows = (
        ManagedVersion(cluster=hub, name=name, kubernetes=it[0], openshift=it[1], read_at=read_at)
        for name, it in given.items()
    )
    bulk.save(ManagedVersion, rows, unique=("cluster", "name"))
    return bool(given)

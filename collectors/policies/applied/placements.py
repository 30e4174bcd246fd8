"""This finds the templates to judge for each cluster, and the release that each is applied to.

A cluster gets findings for the policies that are placed on it, whether it or its hub was read. A
hub also gets them for those of its managed clusters that aren't registered.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from collectors.clusters.models import Cluster, State
from collectors.clusters.trust import ON_HUB
from collectors.formats.releases import Minor
from collectors.manifests.releases import release_of
from collectors.policies.models import ManagedVersion, Template
from collectors.storage.bulk import ids_in

SOURCE = "policies"
_THE_HUB_ITSELF = "local-cluster"


class Row(NamedTuple):
    cluster_id: int
    managed_cluster: str
    pk: int
    policy: str
    name: str
    enforcing: bool
    contents: str


class Placement(NamedTuple):
    template: Row
    release: Minor | None
    source: str = SOURCE
    # This is true if its findings go to the hub, and not to the cluster that it is placed on.
    is_elsewhere: bool = False


def placements_of(clusters: Sequence[Cluster]) -> defaultdict[int, list[Placement]]:
    placements: defaultdict[int, list[Placement]] = defaultdict(list)
    by_id = {cluster.pk: cluster for cluster in clusters}
    templates = Template.objects.filter(gone=False).exclude(contents="").order_by("pk")
    own = list(
        map(Row._make, templates.filter(cluster__in=ids_in(by_id)).values_list(*Row._fields))
    )
    managed = defaultdict(list)
    for cluster in clusters:
        if cluster.hub_id:
            managed[cluster.hub_id, cluster.managed_name].append(cluster)
    hubs, names = {hub for hub, _ in managed}, {name for _, name in managed}
    there = templates.filter(cluster__in=hubs, managed_cluster__in=names)
    on_hubs = list(map(Row._make, there.values_list(*Row._fields)))
    releases, registered = _releases([*own, *on_hubs]), _registered({it.cluster_id for it in own})
    # A cluster's own copy comes last, so that it is the one to count.
    for row in on_hubs:
        for cluster in managed.get(row[:2], ()):
            release = release_of(cluster) or releases.get(row[:2])
            placements[cluster.pk].append(Placement(row, release, ON_HUB + SOURCE))
    for row in own:
        cluster = by_id[row.cluster_id]
        if _is_placed_on(cluster, row, is_listed=row[:2] in releases):
            release = release_of(cluster) or releases.get(row[:2])
            placements[cluster.pk].append(Placement(row, release))
        elif row[:2] not in registered:
            placements[cluster.pk].append(Placement(row, releases.get(row[:2]), is_elsewhere=True))
    return placements


def _is_placed_on(cluster: Cluster, row: Row, *, is_listed: bool) -> bool:
    """A cluster that has no ManagedClusters holds only its own replicas, whatever they call it."""
    if row.managed_cluster in ("", _THE_HUB_ITSELF):
        return True
    status = cluster.statuses.get("managedclusters")
    is_no_hub = status is not None and status.outcome == State.NOT_INSTALLED
    return is_no_hub or (not is_listed and row.managed_cluster == cluster.managed_name)


def _releases(rows: Sequence[Row]) -> dict[tuple[int, str], Minor | None]:
    hubs, names = {row.cluster_id for row in rows}, {row.managed_cluster for row in rows}
    versions = ManagedVersion.objects.filter(cluster__in=ids_in(hubs), name__in=names)
    return {(it.cluster_id, it.name): it.release for it in versions}


def _registered(hubs: set[int]) -> set[tuple[int | None, str]]:
    linked = (
        Cluster.objects.filter(hub__in=ids_in(hubs)).order_by() if hubs else Cluster.objects.none()
    )
    places = linked.values_list("hub", "name_on_hub", "name")
    return {(hub, name_on_hub or name) for hub, name_on_hub, name in places}

"""This module finds the ManagedClusters that are already registered with their own credentials."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from collectors.clusters.models import Cluster
from collectors.clusters.models.cluster import DISCOVERED
from collectors.hubs.parse import ManagedCluster, identifiers


def names_of_hub(hub: Cluster, listed: Sequence[ManagedCluster]) -> set[str]:
    """Return the names under which the hub manages itself. On plain OCM, that can be any name."""
    own = identifiers(*_known_by(hub))
    alike = [managed.name for managed in listed if managed.identifiers & own]
    marked = {managed.name for managed in listed if managed.is_the_hub}
    return marked or set(alike if len(alike) == 1 else [])


def registered_by_hand(
    hub: Cluster, listed: Mapping[str, ManagedCluster]
) -> Iterator[tuple[Cluster, ManagedCluster | None]]:
    """Yield each cluster that has credentials of its own, with its ManagedCluster if it has one.

    A name alone proves nothing, as many fleets have a cluster called `prod`.
    """
    candidates = list(Cluster.objects.polled().exclude(access__in=DISCOVERED).exclude(pk=hub.pk))
    by_identifier = _by_identifier(listed.values()) if candidates else {}
    for cluster in candidates:
        is_linked = cluster.hub_id == hub.pk
        linked = listed.get(cluster.managed_name) if is_linked else None
        found = (by_identifier.get(each) for it in _known_by(cluster) for each in identifiers(it))
        yield cluster, linked or next(filter(None, found), None)


def _known_by(cluster: Cluster) -> tuple[str, ...]:
    return cluster.openshift_id, cluster.kube_system_uid, cluster.url


def _by_identifier(listed: Iterable[ManagedCluster]) -> dict[str, ManagedCluster]:
    """An identifier that several claim, as clones of one image do, tells none of them apart."""
    claimants = defaultdict(list)
    for managed in listed:
        for identifier in managed.identifiers:
            claimants[identifier].append(managed)
    return {identifier: each[0] for identifier, each in claimants.items() if len(each) == 1}

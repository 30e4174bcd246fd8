"""This module finds the ManagedClusters that are already registered with their own credentials."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from django.db.models import Q

from collectors.clusters.models import Cluster
from collectors.clusters.models.cluster import DISCOVERED
from collectors.hubs.parse import ManagedCluster, identifiers


def registered_by_hand(
    hub: Cluster, listed: Mapping[str, ManagedCluster]
) -> Iterator[tuple[Cluster, ManagedCluster | None]]:
    """Yield each cluster that could be the hub's, with its ManagedCluster if it has one.

    A name alone proves nothing, as many fleets have a cluster called `prod`.
    """
    own = Cluster.objects.polled().exclude(access__in=DISCOVERED).exclude(pk=hub.pk)
    candidates = list(own.filter(Q(hub=None) | Q(hub=hub)))
    by_identifier = _by_identifier(listed.values()) if candidates else {}
    for cluster in candidates:
        linked = listed.get(cluster.name_on_hub or cluster.name) if cluster.hub_id else None
        known_by = cluster.openshift_id, cluster.kube_system_uid, cluster.url
        found = (by_identifier.get(each) for it in known_by for each in identifiers(it))
        yield cluster, linked or next(filter(None, found), None)


def _by_identifier(listed: Iterable[ManagedCluster]) -> dict[str, ManagedCluster]:
    """An identifier that several claim, as clones of one image do, tells none of them apart."""
    claimants = defaultdict(list)
    for managed in listed:
        for identifier in managed.identifiers:
            claimants[identifier].append(managed)
    return {identifier: each[0] for identifier, each in claimants.items() if len(each) == 1}

"""This module finds a replica's copies, as both a hub and its managed cluster may be read."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from collectors.clusters.models import Cluster
from collectors.policies.models.templates import replica_key_of
from collectors.storage.bulk import ids_in


class Replica(NamedTuple):
    """A replica is a policy on one managed cluster, as it was read from one cluster."""

    cluster_id: int
    policy_key: int
    managed_cluster: str

    @property
    def key(self) -> int:
        return replica_key_of(*self)


class HubLinks:
    """This holds the hubs of some clusters, and all the clusters that are linked to those hubs."""

    def __init__(self, cluster_ids: Collection[int]) -> None:
        given = Cluster.objects.filter(pk__in=ids_in(cluster_ids)).exclude(hub=None)
        hubs = {*cluster_ids, *filter(None, given.values_list("hub", flat=True))}
        linked = Cluster.objects.filter(hub__in=ids_in(hubs)).order_by()
        self._places: dict[int, tuple[int, str]] = {}
        self._clusters_at: defaultdict[tuple[int, str], list[int]] = defaultdict(list)
        for pk, hub, name, name_on_hub in linked.values_list("pk", "hub", "name", "name_on_hub"):
            assert hub is not None
            self._places[pk] = hub, name_on_hub or name
            self._clusters_at[self._places[pk]].append(pk)

    def copies_of(self, replica: Replica) -> list[Replica]:
        """Return every copy that may exist, this one included. The hub's comes last."""
        hub, name = self._places.get(replica.cluster_id, (0, None))
        if name != replica.managed_cluster:
            hub = replica.cluster_id
        clusters = [*self._clusters_at.get((hub, replica.managed_cluster), ()), hub]
        return [replica._replace(cluster_id=pk) for pk in clusters]

"""`Parts` holds a cluster's nodes, pools, operators and ClusterVersion, as last read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.utils.functional import cached_property

from collectors.clusters.models import Cluster
from collectors.formats.decoding import Object, dig, text_at
from collectors.formats.labels import Selector
from collectors.health.sources import FIELDS
from collectors.kubelet.pools.node import parse_node
from collectors.kubelet.pools.pool import Pool, nodes_by_pool, parse_pool
from collectors.objects.kinds import CLUSTER_VERSION, KUBELET_CONFIG, NODE, POOL, Kind
from collectors.objects.load import ObjectList, load_objects
from collectors.upgrades.kinds import OPERATOR

OPENSHIFT_KINDS = CLUSTER_VERSION, OPERATOR, POOL


def name_of(item: Object) -> str:
    return text_at(item, "metadata", "name")


@dataclass(frozen=True)
class Parts:
    cluster: Cluster
    objects: Mapping[Kind, ObjectList]

    def items(self, kind: Kind) -> list[Object]:
        return self.objects[kind].items

    @property
    def is_openshift(self) -> bool:
        return bool(self.cluster.openshift_version) or any(map(self.items, OPENSHIFT_KINDS))

    @property
    def unread(self) -> list[Kind]:
        """Return the kinds that the cluster's health rests on, and that weren't read."""
        needed = (NODE, *OPENSHIFT_KINDS) if self.is_openshift else (NODE,)
        return [kind for kind in needed if not self.objects[kind].is_read]

    @cached_property
    def pools(self) -> list[Pool]:
        return list(map(parse_pool, self.items(POOL)))

    @cached_property
    def pool_of(self) -> dict[str, str]:
        """Return each node's pool, by their names."""
        members = nodes_by_pool(self.pools, map(parse_node, self.items(NODE)))
        return {node.name: pool for pool, nodes in members.items() for node in nodes}

    def pools_configured_by(self, kubelet_config: str) -> set[str]:
        """A custom pool also takes the configs of the pool that it inherits from."""
        configs = (it for it in self.items(KUBELET_CONFIG) if name_of(it) == kubelet_config)
        selector = Selector.of(dig(next(configs, {}), "spec", "machineConfigPoolSelector"))
        chosen = [pool for pool in self.pools if selector.matches(pool.labels)]
        heirs = [pool for pool in self.pools if any(map(pool.inherits_from, chosen))]
        return {pool.name for pool in chosen + heirs}


def parts_of(clusters: Sequence[Cluster]) -> list[Parts]:
    objects = load_objects(clusters, list(FIELDS))
    return [Parts(cluster, objects[cluster.pk]) for cluster in clusters]

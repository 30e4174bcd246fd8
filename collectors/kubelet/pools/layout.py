"""A layout places one cluster's configs and nodes on its pools."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.utils.functional import cached_property

from collectors.formats.releases import Minor
from collectors.kubelet.config.openshift import BLOCKS_SINCE, KubeletConfig
from collectors.kubelet.config.template import openshift_of
from collectors.kubelet.pools.layering import MAX_SUFFIX, Layer, own_layers, stack
from collectors.kubelet.pools.node import Node
from collectors.kubelet.pools.pool import Pool, nodes_by_pool
from collectors.kubelet.pools.pool_state import PoolState
from collectors.manifests.report import Effect, Report


@dataclass(frozen=True)
class Admission:
    """An admission is what the API server and then the operator say to a config."""

    report: Report
    # This is false if the API server rejects the config, so that the operator never sees it.
    is_stored: bool

    @property
    def is_refused(self) -> bool:
        return self.report.has(Effect.REFUSED)


@dataclass(frozen=True)
class Layout:
    release: Minor
    admissions: Mapping[KubeletConfig, Admission]
    pools: Sequence[Pool]
    nodes: Sequence[Node]
    # This is true if the cluster has no other pools, so that a selector can be seen to miss.
    has_all_pools: bool

    @property
    def configs(self) -> list[KubeletConfig]:
        return list(self.admissions)

    @cached_property
    def states(self) -> list[PoolState]:
        members = nodes_by_pool(self.pools, self.nodes)
        return [self._state_of(pool, members[pool.name]) for pool in self.pools]

    def _state_of(self, pool: Pool, nodes: Sequence[Node]) -> PoolState:
        openshift, refused = openshift_of(self.release), self._refused[pool.name]
        sources = [other for other in self.pools if other is pool or pool.inherits_from(other)]
        reaching = [layer for source in sources for layer in self._own_layers[source.name]]
        explained = {name for layer in reaching for name in layer.possible_names}
        unexplained = [name for name in pool.generated if name not in explained]
        # What a refused config generated before its last edit stays on the pool.
        leftovers = sum(len(self._refused[source.name]) for source in sources)
        stored = [config for config in refused if self.admissions[config].is_stored]
        return PoolState(
            *(pool, self.release, nodes),
            layers=stack(pool, reaching, openshift),
            refused=refused,
            blockers=stored if openshift >= BLOCKS_SINCE else [],
            unexplained=unexplained if len(unexplained) > leftovers else [],
        )

    @cached_property
    def _latest(self) -> list[KubeletConfig]:
        """If two manifests have one name, the cluster keeps the later."""
        return list({config.name: config for config in self.configs}.values())

    @cached_property
    def _own_layers(self) -> dict[str, list[Layer]]:
        accepted = [config for config in self._latest if not self.admissions[config].is_refused]
        return {
            pool.name: [one for one in own_layers(pool, accepted) if one.suffix <= MAX_SUFFIX]
            for pool in self.pools
        }

    @cached_property
    def _refused(self) -> dict[str, list[KubeletConfig]]:
        refused = {}
        for pool in self.pools:
            placed = {layer.config for layer in self._own_layers[pool.name]}
            refused[pool.name] = [
                config
                for config in self._latest
                if config not in placed
                and (config.selector.matches(pool.labels) or config.blocks_every_pool)
            ]
        return refused

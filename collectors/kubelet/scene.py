"""One cluster's configs, pools and nodes together, and what comes of them on each pool."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.utils.functional import cached_property

from collectors.formats.releases import Minor
from collectors.kubelet.config.openshift import (
    BLOCKS_SINCE,
    KubeletConfig,
    merged_settings,
    openshift_of,
)
from collectors.kubelet.config.settings import Settings
from collectors.kubelet.judging import Judge
from collectors.kubelet.layering import MAX_SUFFIX, Layer, own_layers, stack
from collectors.kubelet.machines import Node, Pool, nodes_by_pool
from collectors.kubelet.rules import operator
from collectors.manifests.report import Effect, Report


@dataclass(frozen=True)
class Loss:
    """A value that a config asks for and, because of a later config, doesn't get."""

    config: str
    field: str
    wanted: str
    actual: str


@dataclass(frozen=True)
class PoolView:
    pool: Pool
    release: Minor
    nodes: Sequence[Node]
    layers: Sequence[Layer]
    refused: Sequence[KubeletConfig]

    @property
    def winner(self) -> Layer | None:
        return self.layers[-1] if self.layers else None

    @property
    def is_blocked(self) -> bool:
        return bool(self.refused) and openshift_of(self.release) >= BLOCKS_SINCE

    @property
    def unseen(self) -> list[str]:
        """MachineConfigs on the pool that no known config accounts for. One of them may win."""
        known = {layer.machine_config for layer in self.layers}
        others = [name for name in self.pool.generated or () if name not in known]
        # What a refused config generated before its last edit stays on the pool.
        return others if len(others) > len(self.refused) else []

    @property
    def machines(self) -> int | None:
        """How many nodes a change would drain and reboot."""
        counted = self.pool.rollout.machines
        return counted if counted is not None else len(self.nodes) or None

    @property
    def at_a_time(self) -> int:
        return self.pool.at_a_time(self.machines or 1)

    def follows(self, other: Pool) -> bool:
        """Whether a change to another pool's config would change this pool's settings too."""
        has_own = self.winner is not None and self.winner.source == self.pool.name
        return self.pool.inherits_from(other) and not has_own

    @cached_property
    def settings(self) -> Settings:
        return self.settings_under(self.layers)

    def settings_under(self, layers: Sequence[Layer]) -> Settings:
        return merged_settings([layer.config for layer in layers], self.release, self.pool.name)

    @cached_property
    def losses(self) -> list[Loss]:
        return [loss for layer in self.layers[:-1] for loss in self._lost_by(layer)]

    def _lost_by(self, layer: Layer) -> Iterator[Loss]:
        alone = self.settings_under([layer])
        for name in sorted(filter(alone.is_chosen, alone.by_name)):
            # Auto-sizing and the amounts are one choice; report the half that was typed.
            implied = name == ("systemReserved" if alone.is_auto_sized else "autoSizingReserved")
            wanted, actual = alone.text(name), self.settings.text(name)
            if wanted != actual and not implied:
                yield Loss(layer.config.name, name, wanted, actual)


@dataclass(frozen=True)
class Scene:
    """`complete` says that the cluster has no other pools, so a selector can be seen to miss."""

    release: Minor
    configs: Sequence[KubeletConfig]
    pools: Sequence[Pool]
    nodes: Sequence[Node]
    complete: bool

    @cached_property
    def admission(self) -> dict[KubeletConfig, Report]:
        """What the API server and the operator say to each config, whatever its pool."""
        return {config: _admit(config) for config in self.configs}

    @cached_property
    def views(self) -> list[PoolView]:
        # Of two manifests with one name, the cluster would keep the later.
        latest = list({config.name: config for config in self.configs}.values())
        accepted = [config for config in latest if not self.is_refused(config)]
        own = {
            pool.name: [one for one in own_layers(pool, accepted) if one.suffix <= MAX_SUFFIX]
            for pool in self.pools
        }
        members = nodes_by_pool(self.pools, self.nodes)
        views = []
        for pool in self.pools:
            sources = [other for other in self.pools if other is pool or pool.inherits_from(other)]
            reaching = [layer for source in sources for layer in own[source.name]]
            layers = stack(pool, reaching, openshift_of(self.release))
            placed = {layer.config for layer in own[pool.name]}
            meant = [
                it for it in latest if it.selector.matches(pool.labels) or it.blocks_every_pool
            ]
            refused = [config for config in meant if config not in placed]
            views.append(PoolView(pool, self.release, members[pool.name], layers, refused))
        return views

    def is_refused(self, config: KubeletConfig) -> bool:
        return any(found.effect is Effect.REFUSED for found in self.admission[config].findings)


def _admit(config: KubeletConfig) -> Report:
    judge = Judge(config.manifest, config.outer.joined(config.inner))
    report = judge.spelling()
    report.extend(judge.apply(operator.RULES, config))
    explained = any(found.effect is Effect.REFUSED for found in report.findings)
    # In a file, the status may be left over from before an edit.
    if config.reported_failure and config.manifest.node is None and not explained:
        message = f"The operator refused it: {config.reported_failure}"
        refusal = "operator-refused", Effect.REFUSED, message, "Mend that, and apply it again."
        report.findings.append(config.manifest.finding(("spec",), *refusal))
    return report

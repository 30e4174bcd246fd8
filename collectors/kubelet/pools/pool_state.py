"""A pool's state holds its winning config, its effective settings, and the values overridden."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.utils.functional import cached_property

from collectors.formats.releases import Minor
from collectors.kubelet.config.openshift import KubeletConfig
from collectors.kubelet.config.settings import Settings
from collectors.kubelet.pools.layering import Layer
from collectors.kubelet.pools.merging import merged_settings
from collectors.kubelet.pools.node import Node
from collectors.kubelet.pools.pool import Pool


@dataclass(frozen=True)
class Loss:
    """A loss is a value that a config asks for and, because of a later config, doesn't get."""

    config: str
    field: str
    wanted: str
    actual: str


@dataclass(frozen=True)
class PoolState:
    pool: Pool
    release: Minor
    nodes: Sequence[Node]
    layers: Sequence[Layer]
    # These configs are meant for the pool, but are refused.
    refused: Sequence[KubeletConfig]
    # These are the refused configs that keep the pool from rendering anything new.
    blockers: Sequence[KubeletConfig]
    # These are the pool's generated MachineConfigs that no known config accounts for.
    unexplained: Sequence[str]

    @property
    def winner(self) -> Layer | None:
        return self.layers[-1] if self.layers else None

    @property
    def rollout(self) -> str:
        """Return the state of the rollout. A blocked pool's own status says nothing of it."""
        reported = self.pool.rollout.state
        return "blocked" if self.blockers and reported != "degraded" else reported

    @property
    def machines(self) -> int | None:
        """Return the number of nodes that a change would drain and reboot, if it is known."""
        counted = self.pool.rollout.machines
        return counted if counted is not None else len(self.nodes) or None

    @property
    def at_a_time(self) -> int:
        return self.pool.at_a_time(self.machines or 1)

    def follows(self, other: Pool) -> bool:
        """Say whether a change to another pool's config would change this pool's settings too."""
        has_own = self.winner is not None and self.winner.source == self.pool.name
        return self.pool.inherits_from(other) and not has_own

    @cached_property
    def settings(self) -> Settings:
        return self.settings_under(self.layers)

    def settings_under(self, layers: Sequence[Layer]) -> Settings:
        return merged_settings([layer.config for layer in layers], self.release, self.pool)

    @cached_property
    def losses(self) -> list[Loss]:
        return [loss for layer in self.layers[:-1] for loss in self._lost_by(layer)]

    @property
    def lost_fields(self) -> set[str]:
        """A field counts once, even if several configs set it and are overridden."""
        return {loss.field for loss in self.losses}

    def _lost_by(self, layer: Layer) -> Iterator[Loss]:
        alone = self.settings_under([layer])
        # Auto-sizing and the amounts are one choice, so only the half that was typed is reported.
        implied = "systemReserved" if layer.config.sizing == {} else "autoSizingReserved"
        for name in alone.chosen_names:
            wanted, actual = alone.text(name), self.settings.text(name)
            if wanted != actual and name != implied:
                yield Loss(layer.config.name, name, wanted, actual)

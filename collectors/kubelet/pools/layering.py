"""This puts the KubeletConfigs that reach a pool in order. They don't merge: the last one wins."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from collectors.formats.decoding import dig, text_at
from collectors.formats.releases import Minor
from collectors.kubelet.config.openshift import KubeletConfig
from collectors.kubelet.pools.pool import Pool

MAX_SUFFIX = 9

SUFFIX_ANNOTATION = "machineconfiguration.openshift.io/mc-name-suffix"


@dataclass(frozen=True)
class Layer:
    """A layer is the MachineConfig that is generated from a config for the pool `source`."""

    config: KubeletConfig
    source: str
    suffix: int

    @property
    def machine_config(self) -> str:
        return f"99-{self.source}-generated-kubelet" + (f"-{self.suffix}" if self.suffix else "")

    @property
    def possible_names(self) -> list[str]:
        """A config records one suffix, but its finalizers name its MachineConfig on each pool."""
        return [self.machine_config, *_finalizers(self.config)]


def own_layers(pool: Pool, configs: Sequence[KubeletConfig]) -> list[Layer]:
    """Return a layer for each config that selects the pool. A new one gets the next suffix."""
    selecting = sorted(
        (config for config in configs if config.selector.matches(pool.labels)), key=_age
    )
    suffixes = {config: _recorded_suffix(config, pool) for config in selecting}
    highest = max((suffix for suffix in suffixes.values() if suffix is not None), default=-1)
    layers = []
    for config, suffix in suffixes.items():
        if suffix is None:
            suffix = highest = highest + 1
        layers.append(Layer(config, pool.name, suffix))
    return layers


def stack(pool: Pool, layers: Sequence[Layer], openshift: Minor) -> list[Layer]:
    """Sort a pool's own layers and those it inherits into the order in which they apply."""
    own_last = openshift >= Minor(4, 15)
    ordered = sorted(
        layers, key=lambda layer: (own_last and layer.source == pool.name, layer.machine_config)
    )
    # A config that selects both the pool and its parent counts where it comes last.
    last = {layer.config: layer for layer in ordered}
    return [layer for layer in ordered if last[layer.config] is layer]


def _age(config: KubeletConfig) -> tuple[bool, str]:
    created = text_at(config.manifest.body, "metadata", "creationTimestamp")
    return not created, created


def _recorded_suffix(config: KubeletConfig, pool: Pool) -> int | None:
    annotation = dig(config.manifest.body, "metadata", "annotations", SUFFIX_ANNOTATION)
    if isinstance(annotation, str) and re.fullmatch(r"[0-9]{0,4}", annotation):
        return int(annotation or 0)
    pattern = re.compile(rf"99-{re.escape(pool.name)}-generated-kubelet(?:-([0-9]{{1,4}}))?")
    matches = map(pattern.fullmatch, _finalizers(config))
    return max((int(match[1] or 0) for match in matches if match), default=None)


def _finalizers(config: KubeletConfig) -> list[str]:
    finalizers = dig(config.manifest.body, "metadata", "finalizers")
    return list(map(str, finalizers)) if isinstance(finalizers, list) else []

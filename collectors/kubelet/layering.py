"""Which KubeletConfigs reach a pool, and in which order. They don't merge: the last one wins."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from collectors.formats.decoding import dig, text_at
from collectors.formats.releases import Minor
from collectors.kubelet.config.openshift import KubeletConfig
from collectors.kubelet.machines import Pool

MAX_SUFFIX = 9

SUFFIX_ANNOTATION = "machineconfiguration.openshift.io/mc-name-suffix"


@dataclass(frozen=True)
class Layer:
    """The MachineConfig that the operator generates from a config, for the pool `source`."""

    config: KubeletConfig
    source: str
    suffix: int

    @property
    def machine_config(self) -> str:
        return f"99-{self.source}-generated-kubelet" + (f"-{self.suffix}" if self.suffix else "")


def own_layers(pool: Pool, configs: Sequence[KubeletConfig]) -> list[Layer]:
    """One for each config that selects the pool. A new one gets the next suffix, even past 9."""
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
    """A pool's own layers and those it inherits, in the order in which they are applied."""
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
    metadata = dig(config.manifest.body, "metadata")
    annotation = dig(metadata, "annotations", SUFFIX_ANNOTATION)
    if isinstance(annotation, str) and re.fullmatch(r"[0-9]{0,4}", annotation):
        return int(annotation or 0)
    finalizers = dig(metadata, "finalizers")
    pattern = re.compile(rf"99-{re.escape(pool.name)}-generated-kubelet(?:-([0-9]{{1,4}}))?")
    names = map(str, finalizers) if isinstance(finalizers, list) else ()
    return max(
        (int(match[1] or 0) for match in map(pattern.fullmatch, names) if match), default=None
    )

"""These classes hold the merged settings of one kubelet, and the origin of each."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import Any

import msgspec

from collectors.formats.releases import Minor
from collectors.kubelet.config import gates
from collectors.kubelet.config.fields import KUBELET, zero_of
from collectors.kubelet.syntax.formatting import as_yaml
from collectors.kubelet.syntax.quantities import parse_duration


class Origin(StrEnum):
    CONFIG = "the config"
    OPERATOR = "the machine-config operator"
    TEMPLATE = "OpenShift's template"
    DEFAULT = "the kubelet's defaults"


class Setting(msgspec.Struct, frozen=True):
    """`config` names the KubeletConfig that a value came from, where there may be several."""

    value: Any
    origin: Origin
    config: str = ""


@dataclass(frozen=True)
class Settings:
    release: Minor
    by_name: Mapping[str, Setting]
    on_openshift: bool = False
    # The cluster's FeatureGate turns these gates on or off.
    cluster_gates: Mapping[str, bool] = dataclasses.field(default_factory=dict)

    def __getitem__(self, name: str) -> Any:
        setting = self.by_name.get(name)
        return setting.value if setting else zero_of(KUBELET[name].type)

    def is_chosen(self, name: str) -> bool:
        """Say whether a config's own value is in force, and not a template's or a default."""
        return name in self.by_name and self.by_name[name].origin is Origin.CONFIG

    @property
    def chosen_names(self) -> list[str]:
        return sorted(filter(self.is_chosen, self.by_name))

    @property
    def is_auto_sized(self) -> bool | None:
        """Say whether each node sizes its own system reservation, or None if that isn't known."""
        return self.on_openshift and self["autoSizingReserved"]

    def text(self, name: str) -> str:
        setting = self.by_name.get(name)
        if setting is None or setting.value == {}:
            return "not set"
        return "unknown" if setting.value is None else as_yaml(setting.value)

    def describe(self, name: str) -> str:
        """Return text such as `maxPods (250, from OpenShift's template)`."""
        origin = self.by_name[name].origin if name in self.by_name else Origin.DEFAULT
        source = "" if origin is Origin.CONFIG else f", from {origin}"
        return f"{name} ({as_yaml(self[name])}{source})"

    def duration(self, name: str) -> int:
        return parse_duration(self[name])

    def gate(self, name: str) -> bool:
        return gates.is_on(name, {**self["featureGates"], **self.cluster_gates}, self.release)


def default_eviction(release: Minor) -> dict[str, str]:
    return {
        "memory.available": "100Mi",
        "nodefs.available": "10%",
        "nodefs.inodesFree": "5%",
        "imagefs.available": "15%",
        **({"imagefs.inodesFree": "5%"} if release >= Minor(1, 30) else {}),
    }


def counts_as_set(name: str, value: Any) -> bool:
    """Go tells an empty list or map from a missing one, but a zero only through a pointer."""
    field = KUBELET[name]
    return field.keeps_zero or isinstance(value, list | dict) or not field.is_zero(value)


def with_defaults(given: Mapping[str, Setting], release: Minor) -> dict[str, Setting]:
    """Add the defaults that the kubelet would give to a file that holds these settings."""
    given = {name: one for name, one in given.items() if counts_as_set(name, one.value)}
    implied = {}
    if pulls := given.get("maxParallelImagePulls"):
        implied["serializeImagePulls"] = Setting(pulls.value < 2, Origin.DEFAULT)
    if frequency := given.get("nodeStatusUpdateFrequency"):
        implied["nodeStatusReportFrequency"] = Setting(frequency.value, Origin.DEFAULT)
    merged = {**default_settings(release).by_name, **implied, **given}
    if (merge := given.get("mergeDefaultEvictionSettings")) and merge.value:
        hard = merged["evictionHard"]
        merged["evictionHard"] = msgspec.structs.replace(
            hard, value=default_eviction(release) | hard.value
        )
    return merged


@lru_cache
def default_settings(release: Minor) -> Settings:
    fields = (field for field in KUBELET.values() if field.exists_in(release))
    values = {field.name: field.default_in(release) for field in fields}
    values["evictionHard"] = default_eviction(release)
    defaults = {name: Setting(it, Origin.DEFAULT) for name, it in values.items() if it is not None}
    return Settings(release, defaults)


def plain_settings(values: Mapping[str, Any], release: Minor) -> Settings:
    given = {name: Setting(value, Origin.CONFIG) for name, value in values.items()}
    return Settings(release, with_defaults(given, release))

"""These are the fields of a KubeletConfiguration, and of OpenShift's KubeletConfig around it."""

import csv
import json
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from collectors.formats.releases import Minor, minor_of
from collectors.kubelet.syntax.quantities import parse_duration, quantity_or_none

NEWEST = Minor(1, 36)

_ZEROS = {"string": "", "bool": False, "duration": "0s", "nanoseconds": "0s", "quantity": "0"}

# Each of these defaults changed in this release, and had this value until then.
_FORMER_DEFAULTS = {
    "eventBurst": (Minor(1, 27), 10),
    "eventRecordQPS": (Minor(1, 27), 5),
    "kubeAPIBurst": (Minor(1, 27), 10),
    "kubeAPIQPS": (Minor(1, 27), 5),
    "memoryThrottlingFactor": (Minor(1, 27), 0.8),
    "failCgroupV1": (Minor(1, 35), False),
}


@dataclass(frozen=True)
class Field:
    """`type` may start with `[]` for a list of the rest, or `{}` for a map of it.

    A field that `keeps_zero` is a pointer in Go, so the kubelet can tell zero from unset.
    """

    name: str
    type: str
    keeps_zero: bool = False
    default: Any = None
    since: Minor | None = None
    until: Minor | None = None

    def exists_in(self, release: Minor) -> bool:
        return (self.since or release) <= release <= (self.until or release)

    def default_in(self, release: Minor) -> Any:
        changed, former = _FORMER_DEFAULTS.get(self.name, (release, None))
        return former if release < changed else self.default

    def is_zero(self, value: Any) -> bool:
        if self.type in ("duration", "nanoseconds"):
            return parse_duration(value) == 0
        return quantity_or_none(value) == 0 if self.type == "quantity" else not value


def zero_of(type: str) -> Any:
    if type.startswith("[]"):
        return []
    return {} if type.startswith(("{}", "object")) else _ZEROS.get(type, 0)


def read_table(name: str) -> Iterator[dict[str, str]]:
    return csv.DictReader((files(__package__) / name).read_text("utf-8").splitlines())


def _field(row: dict[str, str]) -> Field:
    type, text = row["type"], row["default"]
    default: Any = text or None
    if text and type == "[]string":
        default = [text]
    elif text and type in ("bool", "int32", "int64", "float"):
        default = json.loads(text)
    releases = minor_of(row["since"]), minor_of(row["until"])
    return Field(row["name"], type, bool(row["keeps_zero"]), default, *releases)


Schema = dict[str, Field]

KUBELET: Schema = {row["name"]: _field(row) for row in read_table("fields.csv")}

# The API server takes anything as `kubeletConfig`; the operator decodes it later.
WRAPPER: Schema = {
    name: Field(name, type)
    for name, type in {
        "apiVersion": "string",
        "kind": "string",
        "metadata": "unchecked",
        "status": "unchecked",
        "spec": "object",
        "spec.autoSizingReserved": "bool",
        "spec.kubeletConfig": "unchecked",
        "spec.logLevel": "int32",
        "spec.machineConfigPoolSelector": "object",
        "spec.machineConfigPoolSelector.matchLabels": "{}string",
        "spec.machineConfigPoolSelector.matchExpressions": "[]object",
        "spec.machineConfigPoolSelector.matchExpressions[].key": "string",
        "spec.machineConfigPoolSelector.matchExpressions[].operator": "string",
        "spec.machineConfigPoolSelector.matchExpressions[].values": "[]string",
        "spec.systemGomaxprocsBehavior": "string",
        "spec.tlsSecurityProfile": "object",
        "spec.tlsSecurityProfile.type": "string",
        "spec.tlsSecurityProfile.old": "unchecked",
        "spec.tlsSecurityProfile.intermediate": "unchecked",
        "spec.tlsSecurityProfile.modern": "unchecked",
        "spec.tlsSecurityProfile.custom": "object",
        "spec.tlsSecurityProfile.custom.ciphers": "[]string",
        "spec.tlsSecurityProfile.custom.minTLSVersion": "string",
    }.items()
}

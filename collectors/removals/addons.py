"""This says which release of an add-on stops serving an API version, from `addons.csv`."""

import csv
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from collectors.formats.decoding import Object, text_at

GATEWAY_CHANNEL = "gateway.networking.k8s.io/channel"
_OPENSHIFT, _STANDARD, _EXPERIMENTAL = "openshift", "gateway-api", "gateway-api-experimental"


class AddonRemoval(NamedTuple):
    """The releases are the component's own. `dropped_from_crd_in` is empty if none has done so."""

    group: str
    version: str
    kind: str
    component: str
    removed_in: str
    dropped_from_crd_in: str
    replacement: str
    replacement_kind: str

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}"


def _read() -> dict[tuple[str, str], list[AddonRemoval]]:
    table = defaultdict(list)
    lines = Path(__file__).with_name("addons.csv").read_text("utf-8").splitlines()
    for row in map(AddonRemoval._make, csv.reader(lines[1:])):
        table[row.group, row.kind].append(row)
    return dict(table)


_BY_KIND = _read()
GROUPS = frozenset(group for group, _ in _BY_KIND)


def removals_of(crd: Object, *, on_openshift: bool = False) -> list[AddonRemoval]:
    """Return what the CRD's add-on removes from it. A CRD that OpenShift ships is no add-on's."""
    rows = _BY_KIND.get((text_at(crd, "spec", "group"), text_at(crd, "spec", "names", "kind")), [])
    components = {row.component for row in rows}
    if on_openshift and _OPENSHIFT in components:
        return []
    is_experimental = text_at(crd, "metadata", "annotations", GATEWAY_CHANNEL) == "experimental"
    other_channel = _STANDARD if is_experimental else _EXPERIMENTAL
    left_out = {_OPENSHIFT, other_channel} if components != {other_channel} else {_OPENSHIFT}
    return [row for row in rows if row.component not in left_out]


def removal_of(api_version: str, kind: str) -> AddonRemoval | None:
    """Return the first add-on that removes this version. Gateway's standard channel comes first."""
    rows = _BY_KIND.get((api_version.rpartition("/")[0], kind), [])
    found = [it for it in rows if it.api_version == api_version and it.component != _OPENSHIFT]
    return min(found, key=lambda row: row.component == _EXPERIMENTAL, default=None)

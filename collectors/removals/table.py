"""This module says which release removes which API, and what succeeds it, from `removals.csv`."""

import csv
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from collectors.formats.releases import Minor, kubernetes_in, minor_of
from collectors.removals.apis import Api

# The table dates some removals later than this, but those are plans, and plans have moved.
KNOWN_UNTIL = Minor(1, 37)


class Successor(NamedTuple):
    api: Api
    since: Minor


@dataclass(frozen=True)
class Removal:
    """`successors` run from the oldest to the most stable. Releases are Kubernetes minors."""

    api: Api
    kind: str
    deprecated_in: Minor | None
    removed_in: Minor | None
    openshift_removed_in: Minor | None
    successors: tuple[Successor, ...]


@lru_cache(maxsize=64)
def reported_release(text: str) -> Minor | None:
    """Return the Kubernetes minor that a server's own removal date means.

    OpenShift dates its own APIs in its own numbers, and writes 4.10000 or 6.0 for "not yet".
    """
    minor = minor_of(text)
    return minor if minor is None or minor.is_kubernetes else kubernetes_in(minor)


def _removal(row: dict[str, str]) -> Removal:
    successors = (entry.split("@") for entry in row["successors"].split())
    return Removal(
        api=Api.of(row["resource"], row["api_version"]),
        kind=row["kind"],
        deprecated_in=minor_of(row["deprecated_in"]),
        removed_in=minor_of(row["removed_in"]),
        openshift_removed_in=reported_release(row["openshift_removed_in"]),
        successors=tuple(
            Successor(Api.of(row["resource"], name), Minor(*map(int, since.split("."))))
            for name, since in successors
        ),
    )


_rows = csv.DictReader(Path(__file__).with_name("removals.csv").read_text().splitlines())
REMOVALS = {removal.api: removal for removal in map(_removal, _rows)}
BY_KIND = {(removal.api.api_version, removal.kind): removal for removal in REMOVALS.values()}
# The table's other APIs are busy and have no date, so they count only where a server says so.
REMOVED_APIS = frozenset(
    api for api, it in REMOVALS.items() if it.removed_in or it.openshift_removed_in
)
GROUPS = frozenset(api.group for api in REMOVALS)


def removed_in(api: Api, *, openshift: bool, reported: Minor | None = None) -> Minor | None:
    """Return the release that removes the API, if any does.

    The table outranks a server on what has already shipped, because old servers report dates
    that later moved. A server outranks it on everything else.
    """
    if (removal := REMOVALS.get(api)) is None:
        return reported
    tabled = (removal.openshift_removed_in if openshift else None) or removal.removed_in
    return tabled if tabled and tabled <= KNOWN_UNTIL else reported or tabled

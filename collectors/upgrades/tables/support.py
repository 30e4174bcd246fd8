"""This says until when each release of each distribution is supported, from `support.csv`."""

import csv
from dataclasses import dataclass
from datetime import date, timedelta
from enum import Enum, auto
from pathlib import Path

from collectors.formats.releases import Minor, minor_of

# This is the day on which the table was last compared with its sources.
AS_OF = date(2026, 8, 22)
WARN_AHEAD = timedelta(days=90)
PRODUCTS = {
    "kubernetes": "Kubernetes",
    "openshift": "OpenShift",
    "eks": "EKS",
    "gke": "GKE",
    "aks": "AKS",
}


@dataclass(frozen=True)
class Support:
    """A date is None if it wasn't verified, or if the release has no such phase."""

    released: date | None
    standard_end: date | None
    extended_end: date | None


def _read() -> dict[str, dict[Minor, Support]]:
    table: dict[str, dict[Minor, Support]] = {product: {} for product in PRODUCTS}
    lines = Path(__file__).with_name("support.csv").read_text("utf-8").splitlines()
    for product, version, *days in csv.reader(lines[1:]):
        if minor := minor_of(version):
            table[product][minor] = Support(
                *(date.fromisoformat(it) if it else None for it in days)
            )
    return table


SUPPORT = _read()


class Phase(Enum):
    """This says where a release stands in its standard support."""

    UNLISTED = auto()
    SUPPORTED = auto()
    ENDING = auto()
    ENDED = auto()
    OLDER_THAN_THE_TABLE = auto()


def support_for(product: str, minor: Minor | None) -> Support:
    return (minor and SUPPORT[product].get(minor)) or Support(None, None, None)


def phase_of(product: str, minor: Minor, today: date) -> Phase:
    if minor < min(SUPPORT[product]):
        return Phase.OLDER_THAN_THE_TABLE
    return phase_given(support_for(product, minor).standard_end, today)


def phase_given(standard_end: date | None, today: date) -> Phase:
    if standard_end is None:
        return Phase.UNLISTED
    if standard_end < today:
        return Phase.ENDED
    return Phase.ENDING if standard_end - WARN_AHEAD <= today else Phase.SUPPORTED

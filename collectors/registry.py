"""What each subject offers: sources to poll, kinds to read from files, and pruning.

A subject fills these from its `apps.py`, so the scheduler and `ingest` import no subject.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING

from collectors.decoding import Object

if TYPE_CHECKING:
    from collectors.clusters.models import Cluster
    from collectors.clusters.polling import Poll


@dataclass(frozen=True)
class SourceKind:
    """One thing to poll on every cluster. The intervals, in seconds, bound the cluster's own."""

    name: str
    title: str
    collect: Callable[[Poll], None]
    min_interval: int = 0
    max_interval: int = 86_400


@dataclass
class Tally:
    """What became of a batch of objects. `skipped` counts them by reason."""

    stored: int = 0
    known: int = 0
    skipped: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class FileKind:
    """A kind of object that `ingest` keeps.

    `store` runs in a transaction, with a batch and the time at which the batch was captured.
    `newest` gives the latest time that an object mentions, to date input that has no other date.
    """

    group: str
    kind: str
    plural: str
    store: Callable[[Cluster, Sequence[Object], datetime], Tally]
    newest: Callable[[Object], datetime | None] = lambda _: None


# Deletes one small batch of a cluster's rows from before a time, and returns how many it was.
Pruner = Callable[["Cluster", datetime], int]

sources: dict[str, SourceKind] = {}
file_kinds: dict[tuple[str, str], FileKind] = {}
pruners: list[Pruner] = []


def register(*offers: SourceKind | FileKind | Pruner) -> None:
    for offer in offers:
        if isinstance(offer, SourceKind):
            sources[offer.name] = offer
        elif isinstance(offer, FileKind):
            file_kinds[offer.group, offer.kind] = offer
        else:
            pruners.append(offer)

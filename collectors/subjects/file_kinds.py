"""The kinds of object and of log that a subject reads from files, and the tally of a reading."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import BinaryIO

from collectors.clusters.models import Cluster
from collectors.formats.decoding import Object


@dataclass
class Tally:
    """What became of some objects or log records. `skipped` counts them by reason."""

    stored: int = 0
    known: int = 0
    skipped: Counter[str] = field(default_factory=Counter)

    def add(self, other: Tally) -> None:
        self.stored += other.stored
        self.known += other.known
        self.skipped.update(other.skipped)


@dataclass
class LogTally(Tally):
    """What became of one log, with the latest time in it and its first few broken lines.

    A log with a `newest` time is usable input, even if none of its records was worth storing.
    """

    newest: datetime | None = None
    broken_lines: dict[int, str] = field(default_factory=dict)


ANY_KIND = "*"


@dataclass(frozen=True, eq=False)
class FileKind:
    """A kind of object that `ingest` keeps. Several subjects may each register the same kind.

    `store` runs in a transaction, with a batch and the time at which the batch was captured.
    The objects of a batch are of one kind, and each has its `apiVersion` and `kind`.
    `ANY_KIND` as the kind and the plural claims the whole group. The core group is "".
    """

    group: str
    kind: str
    plural: str
    store: Callable[[Cluster, Sequence[Object], datetime], Tally]
    # The latest time that an object mentions, to date input that has no other date.
    newest: Callable[[Object], datetime | None] = lambda _: None
    # Refused when nothing dates the input. Other kinds are then stored as captured at `UNDATED`.
    needs_date: bool = False
    # If given, the kind is wanted from these namespaces only.
    namespaces: Collection[str] = ()
    # Tells the kind by its shape, for objects saved without a `kind`.
    resembles: Callable[[Object], bool] = lambda _: False


UNDATED = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class LogKind:
    """A kind of log that `ingest` hands over whole, before it tries JSON and YAML.

    `recognises` sees up to 64 KiB from the start of a file, and `read` gets all of it: both
    decompressed, in UTF-8 and without a byte-order mark. `read` makes its own short
    transactions. A damaged file just ends early. Reading raises past a limit; let that through.
    """

    title: str
    recognises: Callable[[bytes], bool]
    read: Callable[[Cluster, BinaryIO], LogTally]

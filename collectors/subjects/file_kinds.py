"""A subject declares with these classes which objects and logs it reads from files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import UTC, datetime
from typing import Any, BinaryIO

from collectors.clusters.models import Cluster
from collectors.formats.decoding import Object

# As a `FileKind`'s kind and plural, this claims every kind of its group.
ANY_KIND = "*"
# This is the capture time of input that nothing dates.
UNDATED = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass
class Tally:
    """A count of the objects or log records that were new, already stored, or skipped and why."""

    stored: int = 0
    known: int = 0
    skipped: Counter[str] = field(default_factory=Counter)

    def add(self, other: Tally) -> None:
        self.stored += other.stored
        self.known += other.known
        self.skipped.update(other.skipped)


@dataclass(frozen=True, eq=False)
class FileKind:
    """A kind of object that `ingest` keeps. Several subjects may each register the same kind.

    `store` runs in a transaction, with a batch and the time at which the batch was captured.
    The objects of a batch are of one kind, and each has its `apiVersion` and `kind`.
    The core group is "".
    """

    group: str
    kind: str
    plural: str
    store: Callable[[Cluster, Sequence[Object], datetime], Tally]
    # This returns the latest time that an object mentions, to date input that has no other date.
    newest: Callable[[Object], datetime | None] = lambda _: None
    _: KW_ONLY
    # Input that nothing dates is refused if it holds such a kind.
    needs_date: bool = False
    # If any are given, the kind is wanted from these namespaces only.
    namespaces: Collection[str] = ()
    # This tells the kind by its shape, for objects that were saved without a `kind`.
    resembles: Callable[[Object], bool] = lambda _: False
    # This names the source that polls the same data. By default, any of the subject's may.
    source: str = ""
    # Such objects tell only the present state, so they are left out where `source` is polled well.
    is_state: bool = False
    # Retention deletes such an object from a live cluster once its `newest` time is too old.
    expires: bool = False
    # This is called last, with the capture time, if a whole list of the kind was read, even empty.
    listed: Callable[[Cluster, datetime], object] = lambda cluster, captured_at: None


@dataclass(frozen=True)
class ScannedLog:
    """What a log turned out to hold, and the function that stores it.

    `store` gets the records that were kept and the capture time, and makes its own short
    transactions. A log with a `newest` time is usable, even if no record was worth keeping.
    """

    store: Callable[[Cluster, Iterable[Any], datetime], Tally]
    oldest: datetime | None = None
    newest: datetime | None = None
    # These are the first few lines whose records were lost, each with the cause.
    broken_lines: dict[int, str] = field(default_factory=dict)


@dataclass(frozen=True)
class LogKind:
    """A kind of log that `ingest` hands over whole, before it tries JSON and YAML.

    `recognises` sees up to 64 KiB from the start of a file, and `scan` gets all of it. Both are
    decompressed, in UTF-8 and without a byte-order mark. A damaged file just ends early.
    `scan` doesn't touch the database, as the input may yet be refused. It passes each record that
    is worth storing to its second argument, which pickles it. Errors from the stream must pass.
    """

    title: str
    recognises: Callable[[bytes], bool]
    scan: Callable[[BinaryIO, Callable[[Any], None]], ScannedLog]
    # Such a log has no times of its own, so it is refused if nothing else dates the input.
    needs_date: bool = False

"""A remedy says which later read makes up for data that was lost from a file."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import islice

import msgspec

from collectors.files import layout
from collectors.files.contents import Contents, Seen, digest_of, kind_at
from collectors.files.dating import Capture
from collectors.subjects.file_kinds import UNDATED

MAX_PLACES = 100
# Objects come and go, so a later capture may lack this share of those in an earlier one.
TURNOVER = 0.2
# Unrelated files may well begin with the same few bytes.
MIN_START_BYTES = 200


class Remedy(msgspec.Struct, omit_defaults=True):
    """Any one group of fields below is enough. The files must not be from an earlier capture."""

    captured_at: datetime = UNDATED
    # This is the latest time in the data that was read, which dates a copy given without --at.
    newest: datetime | None = None

    # A file or archive of this name, or a file that begins with the same bytes, is read whole.
    file: str = ""
    start_length: int = 0
    start_digest: str = ""

    # This one object, which a must-gather keeps in a file of its own, is read from any file.
    object_place: str = ""

    # The places that were read are read again, with more objects in them than `count`.
    # As many are enough if a file begins with the same `first` object, as it is then a copy.
    places: list[str] = []
    kinds: list[str] = []
    count: int = 0
    first: str = ""

    # An input whose scan was stopped is scanned again. Its name isn't enough without what
    # had been seen in it, as all pipes have the same name.
    stopped_input: str = ""
    kinds_seen: list[str] = []
    count_seen: int = 0
    start_seen: str = ""

    # Where little is known of what was read, a must-gather with as much as was seen covers it.
    or_must_gather: bool = False

    def expect_again(self, files: Iterable[Contents]) -> None:
        counts = _counts_in(files)
        self.places, self.count = list(islice(counts, MAX_PLACES)), counts.total()
        self.kinds = sorted({*self.kinds, *map(kind_at, counts)})

    def expect_start(self, start: bytes) -> None:
        if len(start) >= MIN_START_BYTES:
            self.start_length, self.start_digest = len(start), digest_of(start)

    def is_met_by_scan_of(self, name: str, seen: Seen) -> bool:
        """Say whether the input or file of this name is the one whose scan was stopped."""
        return (
            f"/{_unpacked(name)}".endswith(f"/{_unpacked(self.stopped_input)}")
            and seen.kinds.issuperset(self.kinds_seen)
            and self._is_about_as_many(seen.count)
        )

    def is_met_by(self, files: Sequence[Contents], captures: Sequence[Capture | None]) -> bool:
        """Damaged files count towards the places too, as each leaves a doubt of its own."""
        times = [self._time_of(file, captures[file.origin]) for file in files]
        recent = [file for file, time in zip(files, times, strict=True) if time >= self.captured_at]
        is_later = any(time > self.captured_at for time in times)
        return any(map(self._is_whole_copy, recent)) or self._is_covered_by(recent, is_later)

    def _time_of(self, file: Contents, capture: Capture | None) -> datetime:
        time = max(capture.time if capture else UNDATED, file.newest or UNDATED)
        is_guessed = not (capture and capture.is_stated)
        if is_guessed and time >= (self.newest or UNDATED):
            return max(time, self.captured_at)
        return time

    def _is_whole_copy(self, file: Contents) -> bool:
        has_name = bool(self.file) and f"/{layout.short_name(self.file)}/" in f"/{file.name}/"
        has_start = self.start_digest == digest_of(file.start[: self.start_length])
        has_object = self.object_place in file.counts_by_place
        return (has_name or has_start or has_object) and not file.damage

    def _is_covered_by(self, files: Sequence[Contents], is_later: bool) -> bool:
        if self.or_must_gather:
            return self._is_covered_by_must_gather(files)
        counts = _counts_in(files)
        kinds = set(map(kind_at, counts))
        turnover = TURNOVER if is_later else 0
        is_copy = bool(self.first) and any(file.first == self.first for file in files)
        needed = self.count + (not is_copy) - int(self.count * turnover)
        found = sum(count for place, count in counts.items() if kind_at(place) in self.kinds)
        absent = sum(place not in counts for place in self.places)
        return (
            bool(self.places)
            and kinds.issuperset(self.kinds)
            and absent <= len(self.places) * turnover
            and found >= needed
        )

    def _is_covered_by_must_gather(self, files: Sequence[Contents]) -> bool:
        kinds = {kind_at(kind) for file in files for kind in file.seen.kinds}
        return (
            any(layout.resource_path(file.name) for file in files)
            and kinds >= {"ClusterVersion", "Event", "Node", *map(kind_at, self.kinds_seen)}
            and self._is_about_as_many(sum(file.seen.count for file in files))
        )

    def _is_about_as_many(self, count: int) -> bool:
        return count >= self.count_seen * (1 - TURNOVER)


def _unpacked(name: str) -> str:
    return re.sub(r"(\.(tar|tgz|gz|xz|bz2|zip))+\Z", "", name.lstrip("/"))


def _counts_in(files: Iterable[Contents]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for file in files:
        counts.update(file.counts_by_place)
    return counts

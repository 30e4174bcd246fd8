"""This module merges readings into the stored events, with the same result in any order."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

import msgspec
from django.db import transaction
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.events import sql
from collectors.events.entries import Entry, entries_of
from collectors.events.models import Text
from collectors.events.occurrences import HOUR, Span, slot_of, spans_from
from collectors.events.parse import Reading, parse_events
from collectors.events.patterns import Shape
from collectors.fields import digest
from collectors.formats.decoding import Object
from collectors.storage.bulk import Row
from collectors.subjects.file_kinds import Tally


class Stored(NamedTuple):
    id: int
    first_seen: int
    total: int
    last_seen: int
    version: int
    type: str


class _Merge(msgspec.Struct, gc=False):
    """This holds one event's new readings, its stored row, and its latest observations."""

    entries: list[Entry]
    stored: Stored | None = None
    spans: dict[Span, int] = {}  # The values are the ids of their rows.
    winner: Entry | None = None  # This is None if no reading beats the stored row.
    first_seen: int = 0

    def pick_winner(self) -> None:
        """Pick the reading with the highest count, and the earliest first seen."""
        best: Reading | Stored | None = self.stored
        self.first_seen = (best or self.entries[0].reading).first_seen
        for entry in self.entries:
            self.first_seen = min(self.first_seen, entry.reading.first_seen)
            if not best or _rank(entry.reading) > _rank(best):
                best, self.winner = entry.reading, entry

    @property
    def readings(self) -> list[Reading]:
        return [entry.reading for entry in self.entries]

    def merged_spans(self) -> list[Span]:
        """Return the spans that replace `spans`."""
        if not self.stored and self.winner and self.winner.reading.total == 1:
            return []
        points = [(it.last_seen, it.total) for it in self.readings if it.total > 1]
        points += [(span.seen, span.total) for span in self.spans]
        if not points:
            return []
        anchor = next(iter(self.spans), None)
        since, before = anchor[:2] if anchor and anchor.before > 1 else (self.first_seen, 1)
        return spans_from(since, before, points)


def store_events(cluster: Cluster, objects: Sequence[Object], read_at: datetime) -> Tally:
    readings, skipped = parse_events(objects, read_at, timezone.now())
    stored = store_entries(cluster, entries_of(cluster.pk, readings))
    return Tally(stored, len(readings) - stored, skipped)


def store_entries(cluster: Cluster, entries: Iterable[Entry]) -> int:
    """Store the entries, and return how many events they added or changed."""
    by_key = defaultdict(list)
    for entry in entries:
        by_key[entry.key].append(entry)
    with transaction.atomic(savepoint=False):
        cluster.lock()
        return _store(cluster.pk, {key: _Merge(each) for key, each in by_key.items()})


def add_hours(
    hours: Counter[tuple[int, str]], sign: int, type: str, first_seen: int, spans: Iterable[Span]
) -> None:
    """Add an event's occurrences to `hours`, or subtract them if `sign` is -1."""
    hours[first_seen - first_seen % HOUR, type] += sign
    for span in spans:
        for hour, occurrences in span.spread(HOUR):
            hours[hour, type] += sign * occurrences


def record_sightings(cluster: int, seen: dict[Shape, tuple[int, int]]) -> dict[Shape, int]:
    """Note that a cluster showed each shape between two times, and return their patterns' ids."""
    shapes = {digest(*shape): shape for shape in seen}
    ids = sql.intern("events_pattern", Shape._fields, shapes)
    patterns = {shape: ids[key] for key, shape in shapes.items()}
    sql.widen_sightings(cluster, {patterns[shape]: times for shape, times in seen.items()})
    return patterns


def _store(cluster: int, merges: dict[int, _Merge]) -> int:
    for key, stored in _find(cluster, merges).items():
        merge = merges[key]
        merge.stored = stored
        merge.entries = [entry for entry in merge.entries if _is_news(entry.reading, stored)]
    merges = {key: merge for key, merge in merges.items() if merge.entries}
    if not merges:
        return 0
    for merge in merges.values():
        merge.pick_winner()
    sql.lock_shared_rows(to_delete=False)
    winners = [merge.winner for merge in merges.values() if merge.winner]
    messages = _intern_texts({it.reading.message for it in winners}, are_names=False)
    _intern_texts({it.reading.object for it in winners}, are_names=True)
    patterns = _record_patterns(cluster, (it for merge in merges.values() for it in merge.entries))
    new: list[Row] = []
    changed: list[Row] = []
    for it in winners:
        merge = merges[it.key]
        row = _row(cluster, it, merge.first_seen, patterns[it.shape], messages)
        (changed if merge.stored else new).append(row)
    sql.put_events(new, changed)
    _place_occurrences(cluster, merges)
    return len(winners)


def _row(cluster: int, entry: Entry, first_seen: int, pattern: int, texts: dict[str, int]) -> Row:
    it = entry.reading
    return (
        cluster, entry.key, first_seen, it.last_seen, it.total, it.version, entry.object_key,
        pattern, texts[it.message], it.type, it.reason, it.kind, it.namespace, it.source, it.node,
        it.object, it.name, entry.packed_details,
    )  # fmt: skip


def _find(cluster: int, merges: dict[int, _Merge]) -> dict[int, Stored]:
    names = {merge.entries[0].reading.name for merge in merges.values()}
    return {key: Stored(*row) for key, *row in sql.stored_events(cluster, names) if key in merges}


def _rank(event: Reading | Stored) -> tuple[int, int, int]:
    return event.total, event.last_seen, event.version


def _is_news(reading: Reading, stored: Stored) -> bool:
    if reading.details.reported_ahead:  # Its times may be those of the poll, so they drift.
        return reading.total > stored.total
    return _rank(reading) != _rank(stored)


def _intern_texts(bodies: set[str], *, are_names: bool) -> dict[str, int]:
    keys = {Text.digest_of(body, is_name=are_names): body for body in bodies}
    rows = {
        key: (are_names, body, None if body.isascii() else body.casefold())
        for key, body in keys.items()
    }
    ids = sql.intern("events_text", ("is_name", "body", "folded"), rows)
    return {body: ids[key] for key, body in keys.items()}


def _record_patterns(cluster: int, entries: Iterable[Entry]) -> dict[Shape, int]:
    readings = defaultdict(list)
    for entry in entries:
        readings[entry.shape].append(entry.reading)
    seen = {
        shape: (min(it.first_seen for it in alike), max(it.last_seen for it in alike))
        for shape, alike in readings.items()
    }
    return record_sightings(cluster, seen)


def _place_occurrences(cluster: int, merges: dict[int, _Merge]) -> None:
    """Redo the observations that the readings touch, and move the hourly rollup by the change."""
    _load_spans(merges.values())
    hours: Counter[tuple[int, str]] = Counter()
    dropped: list[int] = []
    added: dict[int, list[Span]] = {}
    for key, merge in merges.items():
        stored, first_seen, old = merge.stored, merge.first_seen, merge.spans
        spans = merge.merged_spans()
        if spans or old:
            dropped += [pk for span, pk in old.items() if span not in spans]
            added[key] = [span for span in spans if span not in old]
        type = merge.winner.reading.type if merge.winner else stored.type if stored else ""
        add_hours(hours, +1, type, first_seen, spans)
        if stored:
            add_hours(hours, -1, stored.type, stored.first_seen, old)
            if first_seen < stored.first_seen:
                sql.move_first_seen(stored.id, first_seen)
    known = {key: stored for key in added if (stored := merges[key].stored)}
    found = known | _find(cluster, {key: merges[key] for key in added.keys() - known.keys()})
    sql.replace_observations(dropped, [(found[key].id, *it) for key in added for it in added[key]])
    sql.add_to_hours(cluster, hours)


def _load_spans(merges: Iterable[_Merge]) -> None:
    """Load spans from the earliest new reading on, as a month of repeats leaves thousands."""
    by_id, starts = {}, []
    for merge in merges:
        if (stored := merge.stored) and stored.total > 1:
            by_id[stored.id] = merge
            earliest = min(stored.last_seen, *(reading.last_seen for reading in merge.readings))
            retyped = any(reading.type != stored.type for reading in merge.readings)
            starts.append((stored.id, 0 if retyped else slot_of(earliest)))
    for pk, event, *span in sql.observations_from(starts):
        by_id[event].spans[Span(*span)] = pk

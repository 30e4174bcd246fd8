"""Merging readings into the stored events. Their order and repetition never change the result."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import msgspec
from django.db import transaction
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.decoding import Object
from collectors.events import sql
from collectors.events.occurrences import HOUR, Span, chain, slot_of
from collectors.events.parse import Reading, parse_events
from collectors.events.patterns import Shape, shape_of
from collectors.fields import digest
from collectors.registry import Tally


class Stored(NamedTuple):
    id: int
    first_seen: int
    total: int
    last_seen: int
    version: int
    type: str


@dataclass
class _Merge:
    """One event: what was stored, the new readings, and the end of its observations."""

    readings: list[Reading] = field(default_factory=list)
    stored: Stored | None = None
    spans: dict[Span, int] = field(default_factory=dict)  # with their rows' ids

    @property
    def winner(self) -> Reading | None:
        """The highest count wins. None if what is stored stands."""
        best = max(self.readings, key=_rank)
        return best if not self.stored or _rank(best) > _rank(self.stored) else None

    @property
    def first_seen(self) -> int:
        earliest = min(reading.first_seen for reading in self.readings)
        return min(earliest, self.stored.first_seen) if self.stored else earliest

    def merged_spans(self) -> list[Span]:
        """What takes the place of `spans`."""
        points = [(it.last_seen, it.total) for it in self.readings if it.total > 1]
        points += [(span.seen, span.total) for span in self.spans]
        if not points:
            return []
        anchor = next(iter(self.spans), None)
        since, before = anchor[:2] if anchor and anchor.before > 1 else (self.first_seen, 1)
        return chain(since, before, points)


def store_events(cluster: Cluster, objects: Sequence[Object], read_at: datetime) -> Tally:
    readings, skipped = parse_events(objects, read_at, timezone.now())
    stored = store_readings(cluster, readings)
    return Tally(stored, len(readings) - stored, skipped)


def store_readings(cluster: Cluster, readings: Iterable[Reading]) -> int:
    """How many events they added or changed."""
    merges: dict[int, _Merge] = defaultdict(_Merge)
    for reading in readings:
        merges[digest(*reading.identity)].readings.append(reading)
    with transaction.atomic(savepoint=False):
        cluster.lock()
        return _store(cluster.pk, merges)


def add_hours(
    hours: Counter[tuple[int, str]], sign: int, type: str, first_seen: int, spans: Iterable[Span]
) -> None:
    """Count an event into some changes to the hourly rollup, or with a sign of -1, out."""
    hours[first_seen - first_seen % HOUR, type] += sign
    for span in spans:
        for hour, occurrences in span.spread(HOUR):
            hours[hour, type] += sign * occurrences


def _store(cluster: int, merges: dict[int, _Merge]) -> int:
    for key, stored in _find(cluster, merges).items():
        merge = merges[key]
        merge.stored = stored
        merge.readings = [reading for reading in merge.readings if _is_news(reading, stored)]
    merges = {key: merge for key, merge in merges.items() if merge.readings}
    if not merges:
        return 0
    sql.lock_shared_rows(to_delete=False)
    winners = {key: winner for key, merge in merges.items() if (winner := merge.winner)}
    messages = _intern_texts({it.message for it in winners.values()}, are_names=False)
    _intern_texts({it.object for it in winners.values()}, are_names=True)
    patterns = _record_patterns(cluster, [r for merge in merges.values() for r in merge.readings])
    rows = [
        (
            *(cluster, key, merges[key].first_seen, it.last_seen, it.total, it.version),
            digest(cluster, it.namespace, it.object),
            *(patterns[id(it)], messages[it.message], it.type, it.reason, it.kind),
            *(it.namespace, it.source, it.node, it.object, it.name),
            msgspec.json.encode(it.details).decode(),
        )
        for key, it in winners.items()
    ]
    sql.put_events(rows)
    _place_occurrences(cluster, merges, winners)
    return len(winners)


def _find(cluster: int, merges: dict[int, _Merge]) -> dict[int, Stored]:
    rows = sql.stored_events(cluster, {merge.readings[0].name for merge in merges.values()})
    return {key: Stored(*row) for key, *row in rows if key in merges}


def _rank(event: Reading | Stored) -> tuple[int, int, int]:
    return event.total, event.last_seen, event.version


def _is_news(reading: Reading, stored: Stored) -> bool:
    if reading.details.reported_ahead:  # its times may be those of the reading, so they drift
        return reading.total > stored.total
    return _rank(reading) != _rank(stored)


def _intern_texts(bodies: set[str], *, are_names: bool) -> dict[str, int]:
    keys = {digest(are_names, body): body for body in bodies}
    rows = {
        key: (are_names, body, None if body.isascii() else body.casefold())
        for key, body in keys.items()
    }
    ids = sql.intern("events_text", ("is_name", "body", "folded"), rows)
    return {body: ids[key] for key, body in keys.items()}


def _record_patterns(cluster: int, readings: Iterable[Reading]) -> dict[int, int]:
    """The id of each reading's pattern, by the reading's own `id()`."""
    shape_by_reading = {}
    seen: dict[Shape, tuple[int, int]] = {}
    for reading in readings:
        shape = shape_by_reading[id(reading)] = shape_of(reading)
        first, last = seen.get(shape) or (reading.first_seen, reading.last_seen)
        seen[shape] = min(first, reading.first_seen), max(last, reading.last_seen)
    shapes = {digest(*shape): shape for shape in seen}
    ids = sql.intern("events_pattern", Shape._fields, shapes)
    patterns = {shape: ids[key] for key, shape in shapes.items()}
    sql.widen_sightings(cluster, {patterns[shape]: times for shape, times in seen.items()})
    return {reading: patterns[shape] for reading, shape in shape_by_reading.items()}


def _place_occurrences(
    cluster: int, merges: dict[int, _Merge], winners: dict[int, Reading]
) -> None:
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
        type = winners[key].type if key in winners else stored.type if stored else ""
        add_hours(hours, +1, type, first_seen, spans)
        if stored:
            add_hours(hours, -1, stored.type, stored.first_seen, old)
            if first_seen < stored.first_seen:
                sql.move_first_seen(stored.id, first_seen)
    found = _find(cluster, {key: merges[key] for key in added})
    sql.replace_observations(dropped, [(found[key].id, *it) for key in added for it in added[key]])
    sql.add_to_hours(cluster, hours)


def _load_spans(merges: Iterable[_Merge]) -> None:
    """Only from the earliest reading on: an event that repeats for a month has thousands."""
    by_id, starts = {}, []
    for merge in merges:
        if (stored := merge.stored) and stored.total > 1:
            by_id[stored.id] = merge
            earliest = min(stored.last_seen, *(reading.last_seen for reading in merge.readings))
            retyped = any(reading.type != stored.type for reading in merge.readings)
            starts.append((stored.id, 0 if retyped else slot_of(earliest)))
    for pk, event, *span in sql.observations_from(starts):
        by_id[event].spans[Span(*span)] = pk

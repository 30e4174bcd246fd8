"""This module folds events into the Patterns tab's rows: by reason and kind, then message."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import F, Max, Min

from collectors.clusters.models import Cluster
from collectors.events.models import FOLDED_BY, Pattern
from collectors.fields import digest, from_micros, micros
from dashboard.events.axis import Axis, axis_of
from dashboard.events.counting import Listed, sorting_in_short_runs
from dashboard.events.history import History
from dashboard.events.repeats import count_repeats
from dashboard.events.selection import Selection


@dataclass
class Fold:
    """A fold is one row: a pattern, or a group with its commonest pattern as the example."""

    key: int
    example: Pattern
    buckets: list[int]
    variants: int
    objects: int
    clusters: int
    # This is the first time on any of the chosen clusters, whatever the other filters are.
    first_seen: datetime
    first_cluster: Cluster
    # The occurrences that `buckets` counts begin at this time.
    shown_from: datetime
    last_seen: datetime
    last_cluster: Cluster
    # This is the latest sighting, if the range has an end and the pattern was seen after it.
    seen_again: datetime | None
    is_new: bool
    has_stopped: bool

    @property
    def total(self) -> int:
        return sum(self.buckets)


@dataclass
class _Tally:
    """This gathers the patterns of one row, and their events. Times are in microseconds."""

    buckets: dict[Pattern, list[int]] = field(default_factory=dict)
    objects: set[int] = field(default_factory=set)
    last_seen_on: dict[int, int] = field(default_factory=dict)
    first_seen: list[int] = field(default_factory=list)


def folds(selection: Selection) -> list[Fold]:
    """Return the groups, or within one its patterns: problems first, then the most frequent."""
    if not selection.clusters:
        return []
    history, axis = History(selection), axis_of(selection, most_buckets=36)
    key_of = _own_key if selection.pattern else _group_key
    found = [
        _fold(key, tally, history, axis, selection.until)
        for key, tally in _tally(selection, axis, history.patterns, key_of).items()
        if tally.last_seen_on and any(map(any, tally.buckets.values()))
    ]
    return sorted(
        found,
        key=lambda it: (not it.example.problem, -it.total, it.example.reason, it.example.template),
    )


def _own_key(pattern: Pattern) -> int:
    return pattern.digest


def _group_key(pattern: Pattern) -> int:
    return digest(pattern.reason, pattern.kind, pattern.problem)


@sorting_in_short_runs()
def _tally(
    selection: Selection, axis: Axis, patterns: Iterable[Pattern], key_of: Callable[[Pattern], int]
) -> dict[int, _Tally]:
    events = selection.events_to_count()
    # Adding 0 keeps SQLite from walking a column's index, and so reading the rows at random.
    buckets = count_repeats(events, axis, F("pattern") + 0)
    tallies: dict[int, _Tally] = defaultdict(_Tally)
    tally_of = {}
    for pattern in patterns:
        tally = tally_of[pattern.pk] = tallies[key_of(pattern)]
        tally.buckets[pattern] = buckets[pattern.pk]
    filtered = {name.removeprefix("not_") for name in selection.column_filters}
    in_index = not selection.search and filtered.issubset(FOLDED_BY)
    group = (F(column) if in_index else F(column) + 0 for column in ("pattern", "cluster"))
    rows = events.values_list(*group).annotate(
        first=Min(micros("first_seen")),
        last=Max(micros("last_seen")),
        firsts=Listed(axis.first_bucket()),
        about=Listed("object_key"),
    )
    for pk, cluster, first_seen, last_seen, firsts, about in rows.iterator():
        if pk in tally_of:  # It isn't if a poll has only just stored the pattern's first event.
            tally, counts = tally_of[pk], buckets[pk]
            tally.objects.update(about)
            tally.first_seen.append(first_seen)
            tally.last_seen_on[cluster] = max(last_seen, tally.last_seen_on.get(cluster, 0))
            for bucket in firsts:
                if bucket is not None:
                    counts[bucket] += 1
    return tallies


def _fold(key: int, tally: _Tally, history: History, axis: Axis, until: datetime | None) -> Fold:
    totals = {it: total for it, buckets in tally.buckets.items() if (total := sum(buckets))}
    first_seen, first_cluster = history.first_sighting(tally.buckets)
    last_seen, last_on = max((time, pk) for pk, time in tally.last_seen_on.items())
    # The events of a range that has ended don't show whether the problem went on afterwards.
    latest = history.last_sightings(tally.buckets) if until else tally.last_seen_on
    seen_again = from_micros(time) if (time := max(latest.values())) > last_seen else None
    buckets = list(map(sum, zip(*tally.buckets.values(), strict=True)))
    # An event that began before the range counts from the first bucket in which it repeats.
    first_bucket = axis.start + axis.width * next(n for n, count in enumerate(buckets) if count)
    return Fold(
        key=key,
        example=min(totals, key=lambda it: (-totals[it], it.template)),
        buckets=buckets,
        variants=len(totals),
        objects=len(tally.objects),
        clusters=len(tally.last_seen_on),
        first_seen=first_seen,
        first_cluster=first_cluster,
        shown_from=from_micros(max(min(tally.first_seen), first_bucket, axis.low)),
        last_seen=from_micros(last_seen),
        last_cluster=history.clusters[last_on],
        seen_again=seen_again,
        is_new=history.is_new(first_seen, first_cluster),
        has_stopped=history.has_stopped(latest, first_seen, sum(totals.values())),
    )

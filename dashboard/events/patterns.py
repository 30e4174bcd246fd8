"""Events folded into recurring problems: by reason and kind, and then by masked message."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db import connection
from django.db.models import F

from collectors.clusters.models import Cluster
from collectors.events.models import Pattern, Sighting
from collectors.fields import from_micros
from dashboard.clusters.queries import source_of
from dashboard.events.filters import Selection
from dashboard.events.timeline import axis_of, micros, repeats

NEW_FOR = timedelta(hours=24)
QUIET_FOR = timedelta(minutes=35)  # a series that is still going is written only every 30


@dataclass
class Fold:
    """A group, with its commonest pattern as the example; or one pattern."""

    example: Pattern
    buckets: list[int]
    variants: int
    objects: int
    last_seen_on: dict[Cluster, datetime]
    first_seen: datetime  # ever, whatever the filters
    first_cluster: Cluster
    is_new: bool  # first seen lately, on a cluster whose history goes back four times as far

    @property
    def total(self) -> int:
        return sum(self.buckets)

    @property
    def last_cluster(self) -> Cluster:
        return max(self.last_seen_on, key=lambda cluster: self.last_seen_on[cluster])

    @property
    def last_seen(self) -> datetime:
        return self.last_seen_on[self.last_cluster]

    @property
    def has_stopped(self) -> bool:
        """Silent for three of its usual gaps on each cluster, while that was being read."""
        lasted = self.last_seen - self.first_seen
        needed = max(QUIET_FOR, 3 * lasted / max(1, self.total - 1))
        return all(
            (read := _read_until(cluster)) is not None and read - last_seen > needed
            for cluster, last_seen in self.last_seen_on.items()
        )


def groups(selection: Selection) -> list[Fold]:
    return _fold(selection, lambda pattern: (pattern.reason, pattern.kind, pattern.problem))


def patterns(selection: Selection) -> list[Fold]:
    return _fold(selection, lambda pattern: pattern.pk)


@dataclass
class _Tally:
    """One pattern's events. Times are in microseconds."""

    buckets: list[int]
    objects: set[int] = field(default_factory=set)
    last_seen_on: dict[int, int] = field(default_factory=dict)


def _tally(selection: Selection) -> dict[int, _Tally]:
    """One pass here is several times faster than a GROUP BY for each figure."""
    axis = axis_of(selection, most=36)
    low, start, width = axis.low, axis.start, axis.width
    events = selection.during(low, axis.high)
    later = repeats(events, axis, F("pattern"))
    times = micros("first_seen"), micros("last_seen")
    rows = events.filter(last_seen__gte=low).values_list(
        "pattern", "cluster", *times, "namespace", "object"
    )
    tallies: dict[int, _Tally] = {}
    with connection.chunked_cursor() as cursor:
        cursor.execute(*rows.query.sql_with_params())
        for pattern, cluster, first_seen, last_seen, namespace, name in cursor.cursor:
            tally = tallies.get(pattern) or tallies.setdefault(pattern, _Tally(later[pattern]))
            if first_seen >= low:
                tally.buckets[(first_seen - start) // width] += 1
            if last_seen > tally.last_seen_on.get(cluster, -1):
                tally.last_seen_on[cluster] = last_seen
            tally.objects.add(hash((cluster, namespace, name)))
    return tallies


def _fold(selection: Selection, key_of: Callable[[Pattern], Hashable]) -> list[Fold]:
    """Problems first, and then the most frequent."""
    if not selection.clusters:
        return []
    tallies, clusters = _tally(selection), {it.pk: it for it in selection.clusters}
    firsts, history = _first_sightings(clusters)
    members = defaultdict(list)
    for pattern in Pattern.objects.filter(
        pk__in=Sighting.objects.filter(cluster__in=clusters).values("pattern")
    ):
        if pattern.pk in firsts:
            members[key_of(pattern)].append(pattern)
    folds = []
    for family in members.values():
        shown = [it for it in family if it.pk in tallies and any(tallies[it.pk].buckets)]
        if not shown:
            continue
        parts = [tallies[it.pk] for it in shown]
        last_seen = sorted(pair for part in parts for pair in part.last_seen_on.items())
        first_seen, first_on = min(firsts[it.pk] for it in family)
        age, watched = (clusters[first_on].now() - time for time in (first_seen, history[first_on]))
        folds.append(
            Fold(
                example=min(shown, key=lambda it: (-sum(tallies[it.pk].buckets), it.template)),
                buckets=list(map(sum, zip(*(part.buckets for part in parts), strict=True))),
                variants=len(shown),
                objects=len(set().union(*(part.objects for part in parts))),
                last_seen_on={clusters[pk]: from_micros(at) for pk, at in dict(last_seen).items()},
                first_seen=first_seen,
                first_cluster=clusters[first_on],
                is_new=age < min(NEW_FOR, watched / 4),
            )
        )
    return sorted(
        folds,
        key=lambda it: (not it.example.problem, -it.total, it.example.reason, it.example.template),
    )


def _first_sightings(
    clusters: Iterable[int],
) -> tuple[dict[int, tuple[datetime, int]], dict[int, datetime]]:
    """When and where each pattern was first seen, and when each cluster's history begins."""
    firsts: dict[int, tuple[datetime, int]] = {}
    history: dict[int, datetime] = {}
    sightings = Sighting.objects.filter(cluster__in=clusters).order_by("first_seen", "cluster")
    for pattern, cluster, at in sightings.values_list("pattern", "cluster", micros("first_seen")):
        if pattern not in firsts or cluster not in history:
            firsts.setdefault(pattern, (from_micros(at), cluster))
            history.setdefault(cluster, from_micros(at))
    return firsts, history


def _read_until(cluster: Cluster) -> datetime | None:
    source = source_of(cluster, "events")
    return source.last_success if source else cluster.captured_at

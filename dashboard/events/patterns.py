"""Events folded into recurring problems: by reason and kind, and then by masked message."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db.models import Case, F, Max, When

from collectors.clusters.models import Cluster
from collectors.events.models import FOLDED_BY, Pattern, Sighting
from collectors.fields import from_micros
from dashboard.events.counting import Listed, micros, sorting_in_short_runs
from dashboard.events.filters import Selection
from dashboard.events.timeline import axis_of, repeats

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
class _Family:
    """The patterns that fold into one row, and their events. Times are in microseconds."""

    buckets: dict[Pattern, list[int]] = field(default_factory=dict)
    objects: set[int] = field(default_factory=set)
    last_seen_on: dict[int, int] = field(default_factory=dict)


@sorting_in_short_runs()
def _tally(
    selection: Selection, patterns: Iterable[Pattern], key_of: Callable[[Pattern], Hashable]
) -> Iterable[_Family]:
    axis = axis_of(selection, most=36)
    events = selection.during(axis.low, axis.high)
    # Adding 0 keeps SQLite from walking a column's index, and so reading the rows at random.
    buckets = repeats(events, axis, F("pattern") + 0)
    families: dict[Hashable, _Family] = defaultdict(_Family)
    family_of = {}
    for pattern in patterns:
        family = family_of[pattern.pk] = families[key_of(pattern)]
        family.buckets[pattern] = buckets[pattern.pk]
    filtered = {name.removeprefix("not_") for name in selection.column_filters}
    in_index = not selection.search and filtered.issubset(FOLDED_BY)
    group = (F(column) if in_index else F(column) + 0 for column in ("pattern", "cluster"))
    rows = events.values_list(*group).annotate(
        last=Max(micros("last_seen")),
        firsts=Listed(Case(When(first_seen__gte=axis.low, then=axis.bucket("first_seen")))),
        about=Listed("object_key"),
    )
    for pk, cluster, last_seen, firsts, about in rows.iterator():
        if pk in family_of:  # or a poll has only just stored its first event
            family, counts = family_of[pk], buckets[pk]
            family.objects.update(about)
            family.last_seen_on[cluster] = max(last_seen, family.last_seen_on.get(cluster, 0))
            for bucket in firsts:
                if bucket is not None:
                    counts[bucket] += 1
    return families.values()


def _fold(selection: Selection, key_of: Callable[[Pattern], Hashable]) -> list[Fold]:
    """Problems first, and then the most frequent."""
    if not selection.clusters:
        return []
    clusters = {it.pk: it for it in selection.clusters}
    firsts, history = _first_sightings(clusters)
    sighted = Pattern.objects.filter(
        pk__in=Sighting.objects.filter(cluster__in=clusters).values("pattern")
    )
    folds = []
    for family in _tally(selection, (it for it in sighted if it.pk in firsts), key_of):
        shown = {it: total for it, buckets in family.buckets.items() if (total := sum(buckets))}
        if not shown or not family.last_seen_on:
            continue
        first_seen, first_on = min(firsts[it.pk] for it in family.buckets)
        age, watched = (clusters[first_on].now() - time for time in (first_seen, history[first_on]))
        last_seen_on = sorted(family.last_seen_on.items())
        folds.append(
            Fold(
                example=min(shown, key=lambda it: (-shown[it], it.template)),
                buckets=list(map(sum, zip(*family.buckets.values(), strict=True))),
                variants=len(shown),
                objects=len(family.objects),
                last_seen_on={clusters[pk]: from_micros(at) for pk, at in last_seen_on},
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
    source = cluster.statuses.get("events")
    return source.last_success if source else cluster.captured_at

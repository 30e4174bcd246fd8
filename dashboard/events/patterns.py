"""Events folded into recurring problems: by reason and kind, and then by masked message."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, Max, Min, Sum, TextField, Value
from django.db.models.functions import Concat

from collectors.clusters.models import Cluster
from collectors.events.models import Pattern, Sighting
from dashboard.clusters.queries import source_of
from dashboard.events.filters import Selection
from dashboard.events.timeline import axis_of, occurrences

NEW_FOR = timedelta(hours=24)
QUIET_FOR = timedelta(minutes=35)  # a series that is still going is written only every 30

_GROUP = ("reason", "kind", "pattern__problem")


@dataclass
class Fold:
    """A group, with its commonest pattern as the example; or one pattern."""

    example: Pattern
    buckets: list[int]
    variants: int = 0
    objects: int = 0
    last_seen_on: dict[Cluster, datetime] = field(default_factory=dict)
    first_seen: datetime | None = None  # ever, whatever the filters
    first_cluster: Cluster | None = None
    is_new: bool = False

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
        lasted = self.last_seen - (self.first_seen or self.last_seen)
        needed = max(QUIET_FOR, 3 * lasted / max(1, self.total - 1))
        return all(
            (read := _read_until(cluster)) is not None and read - last_seen > needed
            for cluster, last_seen in self.last_seen_on.items()
        )


def groups(selection: Selection) -> list[Fold]:
    return _fold(selection, _GROUP)


def patterns(selection: Selection) -> list[Fold]:
    return _fold(selection, ("pattern",))


def _fold(selection: Selection, by: Sequence[str]) -> list[Fold]:
    """Problems first, and then the most frequent."""
    axis = axis_of(selection, most=36)
    events = selection.during(axis.low, axis.high)
    buckets = occurrences(events, axis, by)
    folds: dict[Any, Fold] = {}
    weights = dict(events.values_list("pattern").annotate(Sum("count")))
    known = Pattern.objects.in_bulk(weights)
    for pattern in sorted(known.values(), key=lambda it: (-weights[it.pk], it.template)):
        key = (pattern.reason, pattern.kind, pattern.problem) if by == _GROUP else (pattern.pk,)
        if key in buckets:
            folds.setdefault(key, Fold(pattern, buckets[key])).variants += 1

    clusters = {cluster.pk: cluster for cluster in selection.clusters}
    name = Concat("namespace", Value("/"), "object", output_field=TextField())
    spread = events.values_list("cluster", *by).annotate(
        n=Count(name, distinct=True), at=Max("last_seen")
    )
    for cluster, *group, objects, last_seen in spread:
        if fold := folds.get(tuple(group)):
            fold.objects += objects
            fold.last_seen_on[clusters[cluster]] = last_seen
    _add_first_sightings(folds, by, clusters, selection.pattern)
    return sorted(
        (fold for fold in folds.values() if fold.last_seen_on),
        key=lambda it: (not it.example.problem, -it.total, it.example.reason, it.example.template),
    )


def _add_first_sightings(
    folds: dict[Any, Fold], by: Sequence[str], clusters: dict[int, Cluster], within: Pattern | None
) -> None:
    """New means first seen lately, on a cluster whose history goes back four times as far."""
    sightings = Sighting.objects.filter(cluster__in=clusters)
    history = dict(sightings.values_list("cluster").annotate(Min("first_seen")))
    if within:
        sightings = sightings.filter(pattern__reason=within.reason, pattern__kind=within.kind)
    fields = [name if name.startswith("pattern") else f"pattern__{name}" for name in by]
    firsts = defaultdict(list)
    for cluster, *group, at in sightings.values_list("cluster", *fields).annotate(
        Min("first_seen")
    ):
        firsts[tuple(group)].append((at, cluster))
    for key in folds.keys() & firsts.keys():
        fold, (first_seen, pk) = folds[key], min(firsts[key])
        fold.first_seen, fold.first_cluster = first_seen, clusters[pk]
        now = clusters[pk].now()
        fold.is_new = now - first_seen < min(NEW_FOR, (now - history.get(pk, now)) / 4)


def _read_until(cluster: Cluster) -> datetime | None:
    source = source_of(cluster, "events")
    return source.last_success if source else cluster.captured_at

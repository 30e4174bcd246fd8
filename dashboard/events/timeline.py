"""Occurrences over time: the histogram, and the buckets behind patterns' sparklines."""

from collections import defaultdict
from typing import Any, NamedTuple

from django.db.models import (
    BigIntegerField,
    Case,
    Count,
    ExpressionWrapper,
    F,
    Max,
    Min,
    Q,
    QuerySet,
    Sum,
    When,
)
from django.db.models.expressions import Combinable

from collectors.clusters.models import Gap, State, Upgrade
from collectors.events.models import Event, HourTotal
from collectors.events.occurrences import HOUR, Span
from collectors.fields import to_micros
from dashboard.charts import Chart, Series, bucket_seconds
from dashboard.clusters.queries import source_of
from dashboard.events.filters import Selection, now_of

SECOND = 1_000_000
_STACK = Case(When(type="Warning", then=0), When(type="Normal", then=1), default=2)


class Axis(NamedTuple):
    """Buckets that cover [low, high), aligned on multiples of their width. In microseconds."""

    low: int
    high: int
    width: int

    @property
    def start(self) -> int:
        return self.low - self.low % self.width

    def zeros(self) -> list[int]:
        return [0] * ((self.high - 1 - self.start) // self.width + 1)

    def bucket_of(self, time: int) -> int:
        return (time - self.start) // self.width


def axis_of(selection: Selection, most: int) -> Axis:
    """The chosen range; where it is open, all that the chosen clusters have stored."""
    since, until, clusters = selection.since, selection.filters.until, selection.clusters
    stored = HourTotal.objects.filter(cluster__in=clusters).values_list("hour", flat=True)
    now = to_micros(now_of(clusters))
    first_hour = stored.order_by("hour").first() or now - HOUR
    last_hour = stored.order_by("-hour").first() or first_hour
    events = Event.objects.filter(cluster__in=clusters)
    newest = events.filter(last_seen__gte=last_hour).aggregate(it=Max("last_seen"))["it"]
    high = to_micros(until) if until else max(now, to_micros(newest) if newest else now) + 1
    low = to_micros(since) if since else first_hour
    if not since and high - low < 6 * HOUR:
        oldest = events.filter(first_seen__lt=high).aggregate(it=Min("first_seen"))["it"]
        low = to_micros(oldest) if oldest else low
    low = max(0, low if since else min(low, high - 60 * SECOND))
    high = max(high, low + 1)
    return Axis(low, high, bucket_seconds((high - low) / SECOND, most) * SECOND)


def repeats(events: QuerySet[Event], axis: Axis, by: Combinable) -> dict[int, list[int]]:
    """The occurrences after each event's first, in each bucket, for each value of `by`."""
    counts: dict[int, list[int]] = defaultdict(axis.zeros)
    columns = {name: F(f"observations__{name}") for name in Span._fields}
    spans: QuerySet[Any] = events.filter(count__gt=1).annotate(**columns)
    spans = spans.alias(opens=_bucket("since", axis)).filter(
        Q(seen__gte=axis.low, since__lt=axis.high)
    )
    in_one_bucket = Q(since__gte=axis.low, seen__lt=axis.high, opens=_bucket("seen", axis))
    whole = spans.filter(in_one_bucket & Q(total__gt=F("before")))
    added = Sum(F("total") - F("before"))
    for index, key, total in whole.values_list(_bucket("seen", axis), by).annotate(added=added):
        counts[key][index] += total
    for key, *span in spans.filter(~in_one_bucket).values_list(by, *Span._fields).iterator():
        for start, total in Span(*span).spread(axis.width, axis.low, axis.high):
            counts[key][axis.bucket_of(start)] += total
    return counts


def histogram(selection: Selection) -> Chart:
    axis = axis_of(selection, most=130)
    count = _from_rollup if _rollup_can_answer(selection, axis) else _from_events
    counts = count(selection, axis)
    series = [Series("Warning", "warn", counts[0]), Series("Normal", "quiet", counts[1])]
    if any(counts[2]):
        series.append(Series("Other", "unknown", counts[2]))
    upgrades = Upgrade.objects.filter(
        cluster__in=selection.clusters, at__gte=axis.low, at__lt=axis.high
    ).values_list("at", "cluster__name", "version")
    marks = [(at.timestamp(), f"{name} to {version}") for at, name, version in upgrades]
    return Chart(axis.start // SECOND, axis.width // SECOND, series, _gaps(selection, axis), marks)


def _rollup_can_answer(selection: Selection, axis: Axis) -> bool:
    narrowed = selection.search or selection.pattern
    edges = [axis.width, axis.low, axis.high if selection.filters.until else 0]
    return (
        not narrowed
        and selection.column_filters.keys() <= {"type", "not_type"}
        and not any(edge % HOUR for edge in edges)
    )


def _from_rollup(selection: Selection, axis: Axis) -> dict[int, list[int]]:
    hours = HourTotal.objects.filter(
        *selection.column_filters.values(),
        cluster__in=selection.clusters,
        hour__gte=axis.low,
        hour__lt=axis.high,
    )
    counts: dict[int, list[int]] = defaultdict(axis.zeros)
    for hour, stack, total in hours.values_list("hour", _STACK).annotate(Sum("occurrences")):
        counts[stack][axis.bucket_of(hour)] += total
    return counts


def _from_events(selection: Selection, axis: Axis) -> dict[int, list[int]]:
    events = selection.during(axis.low, axis.high)
    counts = repeats(events, axis, _STACK)
    firsts = events.filter(first_seen__gte=axis.low).values_list(
        _bucket("first_seen", axis), _STACK
    )
    for index, stack, total in firsts.annotate(Count("pk")):
        counts[stack][index] += total
    return counts


def _gaps(selection: Selection, axis: Axis) -> list[tuple[float, float, str]]:
    """Those recorded, and the time since the last poll of a cluster that isn't being read."""
    recorded = Gap.objects.filter(
        cluster__in=selection.clusters, source="events", end__gte=axis.low, start__lt=axis.high
    ).values_list("start", "end", "cluster__name", "reason")
    gaps = [
        (start.timestamp(), end.timestamp(), f"{name}: {why}") for start, end, name, why in recorded
    ]
    for cluster in selection.clusters:
        source = source_of(cluster, "events")
        if source and source.state != State.OK:
            start = (source.last_success or cluster.created_at).timestamp()
            if start * SECOND < axis.high:
                gaps.append((start, axis.high / SECOND, f"{cluster}: {source.state.label}"))
    return gaps


def micros(column: str) -> Combinable:
    """A time as it is stored, for arithmetic, or to spare making a datetime of it."""
    return ExpressionWrapper(F(column), BigIntegerField())


def _bucket(column: str, axis: Axis) -> Combinable:
    return (micros(column) - axis.start) / axis.width

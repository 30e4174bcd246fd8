"""Occurrences over time: the histogram, and the buckets behind patterns' sparklines."""

from collections import defaultdict
from typing import Any, NamedTuple

from django.db.models import (
    BigIntegerField,
    Case,
    Count,
    F,
    Max,
    Min,
    Q,
    QuerySet,
    Sum,
    When,
)
from django.db.models.expressions import Combinable
from django.db.models.lookups import Exact

from collectors.clusters.models import Gap, State, Upgrade
from collectors.events.models import Event, HourTotal
from collectors.events.occurrences import HOUR, Span
from collectors.fields import to_micros
from dashboard.events.counting import micros, sorting_in_short_runs
from dashboard.events.filters import Selection, now_of
from dashboard.events.plan import WithoutIndex
from dashboard.web.charts import Chart, Series, bucket_seconds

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

    def bucket(self, column: str) -> Combinable:
        """`bucket_of`, in the database."""
        return (micros(column) - self.start) / self.width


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


def repeats(events: QuerySet[Any], axis: Axis, by: Combinable) -> dict[int, list[int]]:
    """The occurrences after each event's first, in each bucket, for each value of `by`.

    An event that repeats for a month has thousands of spans. Those that lie within one bucket
    come from the database as one.
    """
    columns = {name: F(f"observations__{name}") for name in Span._fields}
    repeated = events.filter(WithoutIndex(Q(count__gt=1)))
    spans = repeated.alias(**columns, span=F("observations")).filter(
        seen__gte=axis.low, since__lt=axis.high, total__gt=F("before")
    )
    bucket = axis.bucket("seen")
    is_within = Q(Exact(axis.bucket("since"), bucket), since__gte=axis.low, seen__lt=axis.high)
    part = Case(When(is_within, then=-1 - bucket), default="span", output_field=BigIntegerField())
    merged = spans.values_list(by, part)
    added = Sum(F("total") - F("before"))
    counts: dict[int, list[int]] = defaultdict(axis.zeros)
    for key, span, since, seen, total in merged.annotate(a=Min("since"), b=Max("seen"), c=added):
        if span < 0:  # those within a bucket
            counts[key][axis.bucket_of(seen)] += total
            continue
        for start, occurrences in Span(since, 0, seen, total).spread(
            axis.width, axis.low, axis.high
        ):
            counts[key][axis.bucket_of(start)] += occurrences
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
        *(condition.test for condition in selection.column_filters.values()),
        cluster__in=selection.clusters,
        hour__gte=axis.low,
        hour__lt=axis.high,
    )
    counts: dict[int, list[int]] = defaultdict(axis.zeros)
    for hour, stack, total in hours.values_list("hour", _STACK).annotate(Sum("occurrences")):
        counts[stack][axis.bucket_of(hour)] += total
    return counts


@sorting_in_short_runs()
def _from_events(selection: Selection, axis: Axis) -> dict[int, list[int]]:
    events = selection.during(axis.low, axis.high)
    counts = repeats(events, axis, _STACK)
    begun = events.filter(WithoutIndex(Q(first_seen__gte=axis.low)))
    firsts = begun.values_list(axis.bucket("first_seen"), _STACK)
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
        source = cluster.statuses.get("events")
        if source and source.state != State.OK:
            start = (source.last_success or cluster.created_at).timestamp()
            if start * SECOND < axis.high:
                gaps.append((start, axis.high / SECOND, f"{cluster}: {source.state.label}"))
    return gaps

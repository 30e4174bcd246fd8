"""An axis divides a selection's range into the buckets of a chart or a sparkline."""

from datetime import UTC, datetime
from typing import NamedTuple

from django.db.models import Case, Max, Min, Q, QuerySet, When
from django.db.models.expressions import Combinable

from collectors.events.models import Event, HourTotal
from collectors.events.occurrences import HOUR
from collectors.fields import from_micros, micros, to_micros
from dashboard.events.plan import WithoutIndex
from dashboard.events.selection import Selection, present_of
from dashboard.web.charts import bucket_seconds

SECOND = 1_000_000
_LAST_MOMENT = to_micros(datetime.max.replace(tzinfo=UTC))


class Axis(NamedTuple):
    """Buckets cover [low, high), and start at multiples of `width`. All are microseconds."""

    low: int
    high: int
    width: int

    @property
    def start(self) -> int:
        return self.low - self.low % self.width

    @property
    def bounds(self) -> tuple[datetime, datetime]:
        return from_micros(self.low), from_micros(min(self.high, _LAST_MOMENT))

    def zeros(self) -> list[int]:
        return [0] * ((self.high - 1 - self.start) // self.width + 1)

    def bucket_of(self, time: int) -> int:
        return (time - self.start) // self.width

    def bucket(self, column: str) -> Combinable:
        """Return `bucket_of` as an expression for the database."""
        return (micros(column) - self.start) / self.width

    def first_bucket(self) -> Case:
        """Return the bucket of an event's first occurrence, or null if that isn't in range."""
        in_range = When(first_seen__range=(self.low, self.high - 1), then=self.bucket("first_seen"))
        return Case(in_range)


def axis_of(selection: Selection, most_buckets: int) -> Axis:
    """Cover the chosen range. Where that is open, cover all that the clusters have stored."""
    since, until = selection.since, selection.until
    now = to_micros(present_of(selection.clusters))
    first_hour = stored_hours(selection).first() or now - HOUR
    last_hour = stored_hours(selection).last() or first_hour
    events = Event.objects.filter(cluster__in=selection.cluster_ids)
    newest = events.filter(last_seen__gte=last_hour).aggregate(it=Max("last_seen"))["it"]
    high = to_micros(until) if until else max(now, to_micros(newest) if newest else now) + 1
    low = to_micros(since) if since else first_hour
    if not since and high - low < 6 * HOUR:
        oldest = events.filter(first_seen__lt=high).aggregate(it=Min("first_seen"))["it"]
        low = to_micros(oldest) if oldest else low
    low = max(0, low if since else min(low, high - 60 * SECOND))
    high = max(high, low + 1)
    return Axis(low, high, bucket_seconds((high - low) / SECOND, most_buckets) * SECOND)


def stored_hours(selection: Selection) -> QuerySet[HourTotal, int]:
    """Return the start of each hour in which the clusters had any occurrence, oldest first."""
    return hour_totals(selection).order_by("hour").values_list("hour", flat=True)


def hour_totals(selection: Selection) -> QuerySet[HourTotal]:
    """A few clusters' rows are looked up. The fleet's are read by hour, which needs no sorting."""
    chosen, filters = Q(cluster__in=selection.cluster_ids), selection.filters
    is_part_of_fleet = filters.cluster or filters.label
    return HourTotal.objects.filter(chosen if is_part_of_fleet else WithoutIndex(chosen))

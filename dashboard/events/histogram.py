"""A histogram counts a selection's events, and their occurrences in each bucket of time."""

from collections import defaultdict
from typing import NamedTuple

from django.db.models import Case, Count, Q, Sum, When

from collectors.events.models import Event
from collectors.events.occurrences import HOUR
from dashboard.events.axis import Axis, axis_of, hour_totals
from dashboard.events.counting import sorting_in_short_runs
from dashboard.events.repeats import count_repeats
from dashboard.events.selection import Selection

# The rollup holds no number of events, and counting millions would take longer than all the rest.
MOST_EVENTS_COUNTED = 100_000
WARNING, NORMAL, OTHER = range(3)
_TYPE = Case(When(type="Warning", then=WARNING), When(type="Normal", then=NORMAL), default=OTHER)


class Histogram(NamedTuple):
    axis: Axis
    # This holds the occurrences in each bucket, for WARNING, NORMAL and OTHER.
    counts: dict[int, list[int]]
    events: int
    has_more_events: bool = False

    @property
    def occurrences(self) -> int:
        return sum(map(sum, self.counts.values()))

    @property
    def warnings(self) -> int:
        return sum(self.counts[WARNING])


def histogram(selection: Selection) -> Histogram:
    axis = axis_of(selection, most_buckets=130)
    return (_from_rollup if _rollup_can_answer(selection, axis) else _from_events)(selection, axis)


def _rollup_can_answer(selection: Selection, axis: Axis) -> bool:
    narrowed = selection.search or selection.pattern or not selection.filters.ongoing
    edges = [axis.width, axis.low, axis.high if selection.until else 0]
    return (
        not narrowed
        and selection.column_filters.keys() <= {"type", "not_type"}
        and not any(edge % HOUR for edge in edges)
    )


def _from_rollup(selection: Selection, axis: Axis) -> Histogram:
    types = [condition.test for condition in selection.column_filters.values()]
    totals = hour_totals(selection).filter(*types, hour__gte=axis.low, hour__lt=axis.high)
    counts: dict[int, list[int]] = defaultdict(axis.zeros)
    for hour, warnings, normal, total in totals.values_list("hour").annotate(
        warnings=Sum("occurrences", filter=Q(type="Warning"), default=0),
        normal=Sum("occurrences", filter=Q(type="Normal"), default=0),
        total=Sum("occurrences"),
    ):
        bucket = axis.bucket_of(hour)
        counts[WARNING][bucket] += warnings
        counts[NORMAL][bucket] += normal
        counts[OTHER][bucket] += total - warnings - normal
    is_narrowed = types or selection.since or selection.until
    every = Event.objects.filter(cluster__in=selection.cluster_ids)
    events = (selection.events() if is_narrowed else every)[: MOST_EVENTS_COUNTED + 1].count()
    return Histogram(axis, counts, min(events, MOST_EVENTS_COUNTED), events > MOST_EVENTS_COUNTED)


@sorting_in_short_runs()
def _from_events(selection: Selection, axis: Axis) -> Histogram:
    events = selection.events_to_count()
    counts, total = count_repeats(events, axis, _TYPE), 0
    for bucket, type, count in events.values_list(axis.first_bucket(), _TYPE).annotate(Count("pk")):
        total += count
        if bucket is not None:
            counts[type][bucket] += count
    return Histogram(axis, counts, total)

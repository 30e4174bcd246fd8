"""This module counts the repeats of events in each bucket of time, or within a range."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import BigIntegerField, Case, F, Max, Min, Q, QuerySet, Sum, When
from django.db.models.expressions import Combinable
from django.db.models.lookups import Exact

from collectors.events.models import Event
from collectors.events.occurrences import Span
from collectors.fields import to_micros
from dashboard.events.axis import Axis
from dashboard.events.plan import WithoutIndex
from dashboard.events.selection import Selection

_END_OF_TIME = 2**62


def count_repeats(events: QuerySet[Any], axis: Axis, by: Combinable) -> dict[int, list[int]]:
    """Count the occurrences after each event's first, in each bucket, for each value of `by`.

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
        if span < 0:  # These lie within one bucket.
            counts[key][axis.bucket_of(seen)] += total
            continue
        for start, occurrences in Span(since, 0, seen, total).spread(
            axis.width, axis.low, axis.high
        ):
            counts[key][axis.bucket_of(start)] += occurrences
    return counts


def counts_in_range(selection: Selection, events: Sequence[Event]) -> dict[int, int]:
    """Return, by id, how often each of a page's events occurred within the selection's range."""
    low = max(0, to_micros(selection.since)) if selection.since else 0
    high = to_micros(selection.until) if selection.until else _END_OF_TIME
    counts = {event.pk: event.count for event in events}
    crossing = [
        it for it in events if to_micros(it.first_seen) < low or to_micros(it.last_seen) >= high
    ]
    if crossing:
        rows = Event.objects.filter(pk__in=[event.pk for event in crossing])
        repeats = count_repeats(rows, Axis(low, max(high, low + 1), _END_OF_TIME), F("pk"))
        for event in crossing:
            counts[event.pk] = sum(repeats[event.pk]) + (to_micros(event.first_seen) >= low)
    return counts

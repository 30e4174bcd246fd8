"""Choosing an index for SQLite, which can't tell a rare value from a common one.

If one condition matches few events, those are looked up and sorted. Otherwise matches are common,
so walking the sort's own index soon fills a page. PostgreSQL works this out from its statistics.
"""

from collections.abc import Sequence

from django.db import connection
from django.db.models import BooleanField, Func, Q, QuerySet

from collectors.events.models import Event

FEW = 25_000


class _WithoutIndex(Func):
    template = "+(%(expressions)s)"
    output_field = BooleanField()


def events_where(indexed: Sequence[Q], others: Sequence[Q]) -> QuerySet[Event]:
    """The events that meet every condition. An index can serve each of the first kind."""
    everything = Q(*indexed, *others)
    if connection.vendor != "sqlite":
        return Event.objects.filter(everything)
    events = Event.objects.filter(_WithoutIndex(everything))
    fewest, narrowest = FEW, None
    for condition in indexed:
        matches = Event.objects.filter(condition).values("pk")
        if (count := matches[:fewest].count()) < fewest:
            fewest, narrowest = count, matches
    return events if narrowest is None else events.filter(pk__in=narrowest)

"""Choosing an index for SQLite, which can't tell a rare value from a common one.

If one condition matches few events, those are looked up. Otherwise matches are common, so walking
the sort's own index soon fills a page, and a count is quickest straight through the table.
PostgreSQL works this out from its statistics.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import BooleanField, Func, Q, QuerySet

from collectors.events.models import Event

FEW_TO_SORT = 25_000
FEW_TO_COUNT = 150_000


class Condition(NamedTuple):
    test: Q
    indexed: bool = True  # whether an index can find its events
    sorts: Sequence[str] = ()  # the orders in which that index has them


class _WithoutIndex(Func):
    template = "+(%(expressions)s)"
    output_field = BooleanField()

    def as_postgresql(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return self.as_sql(compiler, connection, template="(%(expressions)s)", **extra)


def among(column: str, values: Sequence[object]) -> Condition:
    """A column's index has the events with one value in the order of last seen."""
    sorts = [column, "last_seen"] if len(values) == 1 else [column]
    return Condition(Q((f"{column}__in", values)), sorts=sorts)


def between(last_seen: Q, first_seen: Q) -> list[Condition]:
    """Tests of these two times, either of which may be empty. One index covers both."""
    if last_seen and first_seen:
        return [Condition(last_seen & Q(_WithoutIndex(first_seen)), sorts=["last_seen"])]
    tests = {"last_seen": last_seen, "first_seen": first_seen}
    return [Condition(test, sorts=[column]) for column, test in tests.items() if test]


def events_where(conditions: Sequence[Condition], sort: str | None) -> QuerySet[Event]:
    """The events that meet every condition: to page through by a column, or else to count."""
    if connection.vendor != "sqlite":
        return Event.objects.filter(*(it.test for it in conditions))
    fewest, narrowest = FEW_TO_SORT if sort else FEW_TO_COUNT, None
    for condition in conditions:
        matches = Event.objects.filter(condition.test).values("pk")
        if condition.indexed and (count := matches[:fewest].count()) < fewest:
            fewest, narrowest = count, matches
    if narrowest is not None:
        checks = (_WithoutIndex(it.test) for it in conditions)
        return Event.objects.filter(*checks, pk__in=narrowest)
    return Event.objects.filter(
        *(it.test if sort in it.sorts else _WithoutIndex(it.test) for it in conditions)
    )

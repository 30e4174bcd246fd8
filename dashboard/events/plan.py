"""This module chooses the index that a query of events uses, as neither database does that well.

SQLite can't tell a rare value from a common one, and PostgreSQL expects matches to be spread evenly
through any order. So if one condition matches few events, those are looked up. Otherwise walking
the sort's own index soon fills a page, and a count is quickest straight through the table.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db.models import BooleanField, Func, Q, QuerySet

from collectors.events.models import Event, Pattern
from collectors.storage.bulk import one_of
from dashboard.events.counting import Listed

# Looking an event up costs about as much as walking past one. By time, matches usually come early.
FEW_BY_TIME = 10_000
FEW_BY_COLUMN = 50_000
FEW_TO_COUNT = 150_000
# More values than this are sent as one parameter.
MANY_VALUES = 200


class Condition(NamedTuple):
    test: Q
    # Together these find exactly the same events through indexes. Not every test has any.
    lookups: Sequence[Q] = ()
    # An index holds its events in the order of each of these columns.
    sorts: Sequence[str] = ()


class Few(QuerySet[Event]):
    """These events were looked up by id, and are few enough to sort without an index."""


class Among(Func):
    """This is `__in` for thousands of values, which are sent as one parameter."""

    output_field = BooleanField()
    by_index = False

    def __init__(self, column: str, values: list[int] | list[str]) -> None:
        super().__init__(column)
        self.values = values

    def as_sql(self, compiler: Any, *args: Any, **extra: Any) -> Any:
        column, _ = compiler.compile(self.get_source_expressions()[0])
        test, parameters = one_of(self.values, by_index=self.by_index)
        return f"{column} {test}", parameters


class LookUp(Among):
    """This is `Among`, in the form that makes PostgreSQL use the column's index."""

    by_index = True


class WithoutIndex(Func):
    """This keeps SQLite from using an index for a test."""

    template = "+(%(expressions)s)"
    output_field = BooleanField()

    def as_postgresql(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return self.as_sql(compiler, connection, template="(%(expressions)s)", **extra)


def among(column: str, values: list[int] | list[str]) -> Condition:
    """A column's index has the events with one value in the order of last seen."""
    sorts = [column, "last_seen"] if len(values) == 1 else [column]
    test = Q((f"{column}__in", values)) if len(values) <= MANY_VALUES else Q(Among(column, values))
    return Condition(test, [test], sorts)


def between(last_seen: Q, first_seen: Q) -> list[Condition]:
    """Return the conditions for tests of the two times, either of which may be empty."""
    if last_seen and first_seen:
        both = last_seen & Q(WithoutIndex(first_seen))
        return [Condition(both, [both], ["last_seen"])]
    tests = {"last_seen": last_seen, "first_seen": first_seen}
    return [Condition(test, [test], [column]) for column, test in tests.items() if test]


def implied_by(sort: str | None, **wanted: list[str]) -> list[Condition]:
    """A reason goes with few kinds, and a kind with few reasons. A sort can skip all the others."""
    tests = [Q((f"{name}__in", them)) for name, them in wanted.items() if them and name != sort]
    if sort not in wanted or not tests:
        return []
    possible = Pattern.objects.filter(*tests).values_list(sort, flat=True).distinct()
    return [Condition(Q(LookUp(sort, list(possible))), sorts=[sort])]


def few_for(sort: str | None) -> int:
    if sort is None:
        return FEW_TO_COUNT
    return FEW_BY_TIME if sort.endswith("_seen") else FEW_BY_COLUMN


def events_where(conditions: Sequence[Condition], sort: str | None) -> QuerySet[Event]:
    """Return the events that meet every condition, planned for a sort, or else for counting."""
    if narrowest := _narrowest(conditions, few_for(sort)):
        found = (Event.objects.filter(it).aggregate(ids=Listed("pk")) for it in narrowest.lookups)
        ids = sorted({pk for each in found for pk in each["ids"]})
        others = (WithoutIndex(it.test) for it in conditions if it is not narrowest)
        return Few(Event).filter(LookUp("pk", ids), *others)
    return Event.objects.filter(
        *(it.test if sort in it.sorts else WithoutIndex(it.test) for it in conditions)
    )


def _narrowest(conditions: Sequence[Condition], fewest: int) -> Condition | None:
    narrowest = None
    for condition in conditions:
        counts = (Event.objects.filter(it)[:fewest].count() for it in condition.lookups)
        if (count := max(counts, default=fewest)) < fewest:
            fewest, narrowest = count, condition
    return narrowest

"""This module finds the next events in any column's order. Ties come newest first."""

import sys
from operator import attrgetter
from typing import NamedTuple

from django.db.models import F, Q, QuerySet

from collectors.events.models import Event, Opening, Text
from collectors.fields import micros
from dashboard.events.plan import Few, WithoutIndex

SORTS = {
    **{name: name for name in ("last_seen", "first_seen", "count")},
    "cluster": "cluster__name",
    **{name: name for name in ("namespace", "type", "reason", "kind", "object", "source", "node")},
    "name": "name",
    "message": "message__body",
}
TIMES = ("last_seen", "first_seen")
_LOWEST_TEXT, _HIGHEST_TEXT = "", chr(sys.maxunicode) * Opening.LENGTH


class Key(NamedTuple):
    """A key is an event's place in an order. Times are in microseconds."""

    value: int | str
    last_seen: int
    pk: int


class Order(NamedTuple):
    column: str
    descending: bool
    ties_newest_first: bool

    @classmethod
    def of(cls, sort: str, *, backwards: bool) -> "Order":
        return cls(SORTS[sort.removeprefix("-")], sort.startswith("-") != backwards, not backwards)

    @property
    def ties(self) -> list[str]:
        return _signed(["last_seen", "pk"], self.ties_newest_first)

    def beyond(self, key: Key) -> Q:
        """Match the events whose value comes after this one."""
        return Q((f"{self.column}__{'lt' if self.descending else 'gt'}", key.value))

    def later_tie(self, key: Key) -> Q:
        """Among the events that have this one's value, match those that come after it."""
        return _after("last_seen", key.last_seen, key.pk, self.ties_newest_first)


def keys_after(events: QuerySet[Event], order: Order, start: Key | None, limit: int) -> list[Key]:
    if order.column in TIMES:
        return _by_time(events, order, start, limit)
    return (_by_sorting if isinstance(events, Few) else _by_index)(events, order, start, limit)


def _by_time(events: QuerySet[Event], order: Order, start: Key | None, limit: int) -> list[Key]:
    if start:
        events = events.filter(_after(order.column, start.value, start.pk, order.descending))
    return _keys(events.order_by(*_signed([order.column, "pk"], order.descending)), order, limit)


def _by_sorting(events: QuerySet[Event], order: Order, start: Key | None, limit: int) -> list[Key]:
    if start:
        tied = Q((order.column, start.value)) & order.later_tie(start)
        events = events.filter(WithoutIndex(tied | order.beyond(start)))
    columns = [*_signed([order.column], order.descending), *order.ties]
    return _keys(events.order_by(*columns), order, limit)


def _by_index(events: QuerySet[Event], order: Order, start: Key | None, limit: int) -> list[Key]:
    """An index on (column, last seen) has ties in the right order for only one direction.

    So a page is read in three parts, which the index serves either way: the rest of the start's
    value, the values that fit whole, and the beginning of the value on which the page ends.
    """
    found = []
    if start:
        found += _with_value(events.filter(order.later_tie(start)), order, start.value, limit)
    room = limit - len(found)
    ahead = _keys(_later_values(events, order, start), order, room)
    last_value = ahead[-1].value if 0 < len(ahead) == room else None
    whole = [key for key in ahead if key.value != last_value]
    whole.sort(key=attrgetter("last_seen", "pk"), reverse=order.ties_newest_first)
    found += sorted(whole, key=attrgetter("value"), reverse=order.descending)
    if last_value is not None:
        found += _with_value(events, order, last_value, limit - len(found))
    return found


def _later_values(events: QuerySet[Event], order: Order, start: Key | None) -> QuerySet[Event]:
    later, columns = events.filter(order.beyond(start)) if start else events, [order.column]
    if order.column == SORTS["cluster"] and not start:
        later = later.filter(cluster__name__gt="")  # This makes SQLite go cluster by cluster.
    elif order.column == SORTS["message"]:
        # Bounds, however wide, make SQLite go text by text.
        bounds = [_LOWEST_TEXT, _HIGHEST_TEXT]
        if start:
            bounds[order.descending] = str(start.value)[: Opening.LENGTH]
        later = later.alias(opening=Opening(order.column))
        later = later.filter(message__is_name=False, opening__range=bounds)
        columns = ["opening", order.column]
    return later.order_by(*_signed(columns, order.descending))


def _with_value(events: QuerySet[Event], order: Order, value: object, limit: int) -> list[Key]:
    same = Q((order.column, value))
    if order.column == SORTS["message"]:
        same = Q(message__digest=Text.digest_of(str(value), is_name=False))
    return _keys(events.filter(same).order_by(*order.ties), order, limit)


def _after(column: str, value: object, pk: int, descending: bool) -> Q:
    """The first test is implied by the second, but it is what an index can seek to."""
    beyond = "lt" if descending else "gt"
    return Q((f"{column}__{beyond}e", value)) & (
        Q((f"{column}__{beyond}", value)) | Q((f"pk__{beyond}", pk))
    )


def _signed(columns: list[str], descending: bool) -> list[str]:
    return [f"-{column}" if descending else column for column in columns]


def _keys(events: QuerySet[Event], order: Order, limit: int) -> list[Key]:
    value = micros(order.column) if order.column in TIMES else F(order.column)
    rows = events.annotate(value=value, time=micros("last_seen")).values_list("value", "time", "pk")
    return [Key(*row) for row in rows[:limit]]

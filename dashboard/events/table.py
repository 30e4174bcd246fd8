"""Sorting and keyset paging. Rows that tie on the sorted column come newest first."""

import sys
from collections.abc import Iterator
from operator import itemgetter
from typing import Annotated, Any, NamedTuple

import msgspec
from django.db.models import F, Q, QuerySet

from collectors.events.models import Event, Opening, Text
from collectors.fields import to_micros
from dashboard.events.plan import Few, WithoutIndex
from dashboard.web.paging import BAD_CURSOR, decode_cursor, encode_cursor
from dashboard.web.params import BadParameters

SORTS = {
    **{name: name for name in ("last_seen", "first_seen", "count")},
    "cluster": "cluster__name",
    **{name: name for name in ("namespace", "type", "reason", "kind", "object", "source", "node")},
    "name": "name",
    "message": "message__body",
}
_TIMES = ("last_seen", "first_seen")
_ENDS = ("", chr(sys.maxunicode) * Opening.LENGTH)
_Number = Annotated[int, msgspec.Meta(ge=0, le=2**62)]


class Position(NamedTuple):
    sort: str
    value: _Number | str
    last_seen: _Number
    pk: _Number


class Rows(NamedTuple):
    events: list[Event]
    next: str | None


def page(events: QuerySet[Event], sort: str, cursor: str | None, limit: int) -> Rows:
    after = _position(cursor, sort) if cursor is not None else None
    by_column = _outright if isinstance(events, Few) else _by_column
    find = _by_time if sort.removeprefix("-") in _TIMES else by_column
    found = find(events, sort, after, limit + 1)
    shown = found[:limit]
    # Whole rows are fetched last, so that a sort never carries messages around.
    with_parts = Event.objects.select_related("message").prefetch_related("cluster")
    whole = with_parts.in_bulk([pk for _, _, pk in shown])
    rows = [whole[pk] for _, _, pk in shown if pk in whole]
    if len(found) <= limit:
        return Rows(rows, None)
    value, last_seen, pk = shown[-1]
    value = value if isinstance(value, int | str) else to_micros(value)
    return Rows(rows, encode_cursor(Position(sort, value, to_micros(last_seen), pk)))


def every_event(events: QuerySet[Event], sort: str) -> Iterator[Event]:
    """Page by page, so that a slow download holds no transaction open."""
    rows = page(events, sort, None, 5000)
    yield from rows.events
    while rows.next:
        rows = page(events, sort, rows.next, 5000)
        yield from rows.events


def _position(cursor: str, sort: str) -> Position:
    position: Position = decode_cursor(cursor, Position)
    numeric = sort.removeprefix("-") in (*_TIMES, "count")
    if position.sort != sort or isinstance(position.value, int) != numeric:
        raise BadParameters(cursor=BAD_CURSOR)
    return position


def _by_time(events: QuerySet[Event], sort: str, after: Position | None, limit: int) -> list[Any]:
    column, down = sort.removeprefix("-"), sort.startswith("-")
    if after:
        events = events.filter(_past(column, after.value, after.pk, down))
    return _keys(events.order_by(sort, "-pk" if down else "pk"), column, limit)


def _outright(events: QuerySet[Event], sort: str, after: Position | None, limit: int) -> list[Any]:
    column, down = SORTS[sort.removeprefix("-")], sort.startswith("-")
    if after:
        rest = Q((column, after.value)) & _past("last_seen", after.last_seen, after.pk, down=True)
        later = Q((f"{column}__{'lt' if down else 'gt'}", after.value))
        events = events.filter(WithoutIndex(rest | later))
    return _keys(events.order_by("-" * down + column, "-last_seen", "-pk"), column, limit)


def _by_column(events: QuerySet[Event], sort: str, after: Position | None, limit: int) -> list[Any]:
    """An index on (column, last seen) has ties in the right order for only one direction.

    So a page is read in three parts, which it serves either way: the rest of the cursor's
    value, the values that fit whole, and the start of the value on which the page ends.
    """
    column, down = SORTS[sort.removeprefix("-")], sort.startswith("-")
    found, order, beyond = [], [column], "lt" if down else "gt"
    if after:
        rest = events.filter(_past("last_seen", after.last_seen, after.pk, down=True))
        found += _newest(rest, column, after.value, limit)
    later = events.filter(**{f"{column}__{beyond}": after.value}) if after else events
    if column == SORTS["cluster"] and not after:
        later = later.filter(cluster__name__gt="")  # makes SQLite go cluster by cluster
    elif column == SORTS["message"]:
        # Bounds, however wide, make SQLite go text by text.
        start = str(after.value)[: Opening.LENGTH] if after else _ENDS[down]
        bounds = sorted((start, _ENDS[not down]))
        later = later.alias(opening=Opening(column))
        later = later.filter(message__is_name=False, opening__range=bounds)
        order = ["opening", column]
    room = limit - len(found)
    ahead = _keys(later.order_by(*("-" * down + name for name in order)), column, room)
    edge = ahead[-1][0] if 0 < len(ahead) == room else None
    whole = sorted((key for key in ahead if key[0] != edge), key=itemgetter(1, 2), reverse=True)
    found += sorted(whole, key=itemgetter(0), reverse=down)
    if edge is not None:
        found += _newest(events, column, edge, limit - len(found))
    return found


def _past(column: str, value: object, pk: int, down: bool) -> Q:
    """The first part is implied by the second, but it is what an index can seek to."""
    beyond = "lt" if down else "gt"
    return Q(**{f"{column}__{beyond}e": value}) & (
        Q(**{f"{column}__{beyond}": value}) | Q(**{f"pk__{beyond}": pk})
    )


def _newest(events: QuerySet[Event], column: str, value: object, limit: int) -> list[Any]:
    same = Q((column, value))
    if column == SORTS["message"]:
        same = Q(message__digest=Text.digest_of(str(value), is_name=False))
    return _keys(events.filter(same).order_by("-last_seen", "-pk"), column, limit)


def _keys(events: QuerySet[Event], column: str, limit: int) -> list[Any]:
    return list(events.values_list(F(column), "last_seen", "pk")[:limit])

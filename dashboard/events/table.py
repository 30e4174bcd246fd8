"""This module reads events a page at a time, with cursors to the next and the previous page."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

import msgspec
from django.db.models import QuerySet

from collectors.events.models import Event
from dashboard.events.sorting import TIMES, Key, Order, keys_after
from dashboard.web.paging import BAD_CURSOR, decode_cursor, encode_cursor
from dashboard.web.params import BadParameters

EXPORTED_AT_ONCE = 500
_Number = Annotated[int, msgspec.Meta(ge=0, le=2**62)]


class Position(NamedTuple):
    """A cursor holds the row at which a page ended, and which way to go from it."""

    sort: str
    value: _Number | str
    last_seen: _Number
    pk: _Number
    backwards: bool = False


class Rows(NamedTuple):
    """This is one page, with the cursors of the pages after it and before it."""

    events: list[Event]
    next: str | None
    previous: str | None = None


def page(events: QuerySet[Event], sort: str, cursor: str | None, limit: int) -> Rows:
    start = read_cursor(cursor, sort) if cursor is not None else None
    backwards = start is not None and start.backwards
    order = Order.of(sort, backwards=backwards)
    found = keys_after(events, order, start and Key(*start[1:4]), limit + 1)
    has_more, keys = len(found) > limit, found[:limit]
    if backwards and not has_more:
        return page(events, sort, None, limit)
    if backwards:
        keys.reverse()
    # Whole rows are fetched last, so that a sort never carries messages around.
    with_parts = Event.objects.select_related("message").prefetch_related("cluster")
    whole = with_parts.in_bulk([key.pk for key in keys])
    return Rows(
        [whole[key.pk] for key in keys if key.pk in whole],
        next=encode_cursor([sort, *keys[-1]]) if has_more else None,
        previous=encode_cursor([sort, *keys[0], True]) if start and keys else None,
    )


def every_event(events: QuerySet[Event], sort: str) -> Iterator[Event]:
    """Read page by page, so that a slow download holds no transaction open and few rows."""
    rows = page(events, sort, None, EXPORTED_AT_ONCE)
    yield from rows.events
    while rows.next:
        rows = page(events, sort, rows.next, EXPORTED_AT_ONCE)
        yield from rows.events


def read_cursor(cursor: str, sort: str) -> Position:
    position: Position = decode_cursor(cursor, Position)
    numeric = sort.removeprefix("-") in (*TIMES, "count")
    if position.sort != sort or isinstance(position.value, int) != numeric:
        raise BadParameters(cursor=BAD_CURSOR)
    return position

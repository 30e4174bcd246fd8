"""This cuts lists into pages: by cursor for the API, and by number for people."""

import base64
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from itertools import islice
from operator import attrgetter
from types import GenericAlias
from typing import Annotated, Any, Generic, TypeVar

import msgspec
from django.core.paginator import Page as NumberedPage
from django.core.paginator import Paginator
from django.db.models import Model, Q, QuerySet
from pydantic import BaseModel, Field

from dashboard.web.params import BadParameters, Params

Item = TypeVar("Item")
Row = TypeVar("Row", bound=Model)

BAD_CURSOR = "This cursor isn't from this list. Start again from the first page."


class ListParams(Params):
    limit: int = Field(100, ge=1, le=1000)
    cursor: str | None = Field(None, description="The `next` of the page before.")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None


def numbered_page(rows: Any, number: int, size: int, count: int | None = None) -> NumberedPage[Any]:
    """Return one page for `_pager.html`, or the last if there are fewer. Give a known `count`."""
    paginator = Paginator(rows, size)
    if count is not None:
        vars(paginator)["count"] = count
    return paginator.get_page(number)


def encode_cursor(values: Sequence[Any]) -> str:
    return base64.urlsafe_b64encode(msgspec.json.encode(values)).decode().rstrip("=")


def decode_cursor(cursor: str, shape: Any) -> Any:
    """Return a cursor's values. `shape` is the type that was encoded, as in `tuple[str, int]`."""
    try:
        data = base64.b64decode(cursor + "=" * (-len(cursor) % 4), altchars="-_", validate=True)
        if b"\\u0000" not in data:
            return msgspec.json.decode(data, type=shape)
    except (ValueError, msgspec.DecodeError):
        pass
    raise BadParameters(cursor=BAD_CURSOR)


def rows_after(
    rows: QuerySet[Row], params: ListParams, order: Mapping[str, type]
) -> tuple[list[Row], str | None]:
    """Return one page of a query, and the cursor of the next. The database does the paging.

    `order` names the columns to sort by, with their types. Together they must be unique.
    """
    if params.cursor is not None:
        values = decode_cursor(
            params.cursor, GenericAlias(tuple, tuple(map(_bounded, order.values())))
        )
        after = Q(pk__in=[])
        for column, value in reversed(list(zip(order, values, strict=True))):
            after = Q(**{f"{column}__gt": value}) | (Q(**{column: value}) & after)
        rows = rows.filter(after)
    found = list(rows.order_by(*order)[: params.limit + 1])
    if len(found) <= params.limit:
        return found, None
    last = found[params.limit - 1]
    cursor = encode_cursor([attrgetter(column.replace("__", "."))(last) for column in order])
    return found[: params.limit], cursor


def items_after(
    items: Iterable[Item], params: ListParams, key: Callable[[Item], tuple[Any, ...]], shape: Any
) -> tuple[list[Item], str | None]:
    """Return one page of a list that is worked out in memory, and the cursor of the next.

    The items come in the order of `key`, which is unique and of the type `shape`. Only as many are
    taken as the page needs.
    """
    if params.cursor is not None:
        last = decode_cursor(params.cursor, shape)
        items = (item for item in items if key(item) > last)
    found = list(islice(items, params.limit + 1))
    if len(found) <= params.limit:
        return found, None
    return found[: params.limit], encode_cursor(key(found[params.limit - 1]))


def _bounded(kind: type) -> Any:
    """A cursor that was made up must not hold a value that the database can't compare."""
    limits = {int: msgspec.Meta(ge=-(2**63), le=2**63 - 1), datetime: msgspec.Meta(tz=True)}
    return Annotated[kind, limits[kind]] if kind in limits else kind

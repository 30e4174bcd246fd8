"""The API's lists, and the cursors that continue them."""

import base64
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, TypeVar

import msgspec
from pydantic import BaseModel, Field

from dashboard.params import BadParameters, Params

Item = TypeVar("Item")

BAD_CURSOR = "This cursor isn't from this list. Start again from the first page."


class ListParams(Params):
    limit: int = Field(100, ge=1, le=1000)
    cursor: str | None = Field(None, description="The `next` of the page before.")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None


def encode_cursor(values: Sequence[Any]) -> str:
    return base64.urlsafe_b64encode(msgspec.json.encode(values)).decode().rstrip("=")


def decode_cursor(cursor: str, shape: Any) -> Any:
    """`shape` is the tuple type that was encoded, such as `tuple[str, int]`."""
    try:
        data = base64.b64decode(cursor + "=" * (-len(cursor) % 4), altchars="-_", validate=True)
        if b"\\u0000" not in data:
            return msgspec.json.decode(data, type=shape)
    except (ValueError, msgspec.DecodeError):
        pass
    raise BadParameters(cursor=BAD_CURSOR)


def page_of(
    items: Iterable[Item], params: ListParams, key: Callable[[Item], tuple[str, ...]]
) -> Page[Item]:
    """Page a list that was worked out in memory. `key` orders it, and is unique to each item."""
    ordered = sorted(items, key=key)
    if params.cursor is not None:
        after = decode_cursor(params.cursor, tuple[str, ...])
        ordered = [item for item in ordered if key(item) > after]
    shown = ordered[: params.limit]
    more = len(ordered) > params.limit
    return Page(items=shown, next=encode_cursor(key(shown[-1])) if more else None)

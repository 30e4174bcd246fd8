"""This decodes JSON and times from clusters and files into values that every database accepts."""

import re
from datetime import UTC, datetime
from typing import Any

import msgspec

Object = dict[str, Any]

# This finds NUL and lone surrogates. Escaped backslashes and whole pairs match first, and are kept.
_ESCAPE = re.compile(
    rb"(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\u(?:0000|d[89a-f][0-9a-f]{2})",
    re.IGNORECASE,
)
# This is many times quicker to look for, and most text has none.
_SUSPECT = re.compile(rb"\\u(?:0000|[dD])")


def decode_json(data: bytes) -> Any:
    """Decode a page or a line. Raise `ValueError` if it isn't JSON.

    PostgreSQL refuses NUL, and one lone surrogate or stray byte would fail the whole decode,
    so each becomes U+FFFD.
    """
    if not data.isascii():
        data = data.decode(errors="replace").encode()
    if _SUSPECT.search(data):
        data = _ESCAPE.sub(lambda match: match[1] or rb"\ufffd", data)
    try:
        return msgspec.json.decode(data)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from None


def parse_time(value: object) -> datetime | None:
    """Return an RFC 3339 time in UTC. Go's zero time, the epoch and anything else give None."""
    if not isinstance(value, str):
        return None
    try:
        moment = datetime.fromisoformat(value.upper())
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None
    return moment if moment.year > 1970 else None


def dig(value: Any, *keys: str) -> Any:
    """Return `value[a][b]`, or None where a step is missing or isn't a mapping."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: Any, *keys: str) -> str:
    for key in keys:  # This doesn't call `dig`, as it is the busiest function of every parser.
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""


def number_at(value: Any, *keys: str) -> int:
    found = dig(value, *keys)
    return found if type(found) is int else 0


def texts_at(value: Any, *keys: str) -> list[str]:
    found = dig(value, *keys)
    return [item for item in found if isinstance(item, str)] if isinstance(found, list) else []


def objects_at(value: Any, *keys: str) -> list[Object]:
    found = dig(value, *keys)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []

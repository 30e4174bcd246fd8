"""These tags and filters serve the event templates, after `{% load events %}`."""

from datetime import datetime, timedelta
from functools import lru_cache
from urllib.parse import quote

from django import template
from django.utils.html import format_html

register = template.Library()

_NEAR = timedelta(minutes=5)


@register.simple_tag
def filter_link(prefix: str, value: str) -> str:
    """Return a link that filters by a cell's value. Its title shows what the column cuts off."""
    return _link(prefix, value) if value else ""


@lru_cache(maxsize=1024)  # A page's 700 cells have few distinct values.
def _link(prefix: str, value: str) -> str:
    return format_html('<a href="{0}{1}" title="{2}">{2}</a>', prefix, quote(value), value)


@register.simple_tag
def around(prefix: str, time: datetime) -> str:
    """Return the link to what else happened within five minutes of a time."""
    since, until = (time - _NEAR).isoformat()[:19], (time + _NEAR).isoformat()[:19]
    return f"{prefix}since={since}Z&until={until}Z"


@register.filter
def column_width(characters: int) -> int:
    """Return the pixels that a number needs. A fixed table doesn't widen a column by itself."""
    return max(68, 14 + 8 * characters)


@register.filter
def counted(kind: str, count: int) -> str:
    """Return a kind as the noun after a number: 1 pod, 2 ingresses, 3 policies."""
    noun = kind.lower()
    if count == 1 or noun == "endpoints":
        return noun
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return f"{noun[:-1]}ies"
    return f"{noun}es" if noun.endswith(("s", "x", "ch", "sh")) else f"{noun}s"

"""This makes the linked cells of the explorer's table.

A page has 900 of them, and a template tag for each would render it more slowly.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import cache
from html import escape
from urllib.parse import quote

from django.utils.html import format_html
from django.utils.safestring import mark_safe

from collectors.events.models import Event
from dashboard.events.filters import COLUMNS
from dashboard.events.links import Links
from dashboard.templatetags.watchkeeper import ago

_NEAR = timedelta(minutes=5)


def linked_cells(events: Sequence[Event], links: Links) -> Iterator[dict[str, str]]:
    """Yield each event's cells, by column. A value links to its filter, and a time to its range."""
    prefixes, without_range = links.filter_by, escape(links.without_range)

    @cache
    def filter_link(column: str, value: str) -> str:
        """The title shows what the column cuts off."""
        link = '<a href="{0}{1}" title="{2}">{2}</a>'
        return format_html(link, prefixes[column], quote(value), value) if value else ""

    def time_link(event: Event, time: datetime) -> str:
        since, until = (time - _NEAR).isoformat()[:19], (time + _NEAR).isoformat()[:19]
        href = f"{without_range}since={since}Z&amp;until={until}Z"
        return mark_safe(f'<a href="{href}">{ago(time, event.cluster)}</a>')

    for event in events:
        yield {column: filter_link(column, getattr(event, column)) for column in COLUMNS} | {
            "cluster": filter_link("cluster", event.cluster.name),
            "first_seen": time_link(event, event.first_seen),
            "last_seen": time_link(event, event.last_seen),
        }

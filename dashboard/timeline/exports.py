"""This writes a window's changes as CSV, or as Markdown for a post-mortem."""

from collections.abc import Iterator
from datetime import datetime

from django.http import StreamingHttpResponse

from collectors.formats.formatting import counted, listed
from dashboard.timeline.api import ChangeItem
from dashboard.timeline.evidence import LANES, Evidence
from dashboard.timeline.rows import rows_of
from dashboard.timeline.window import Window
from dashboard.web.exports import csv_response, download
from dashboard.web.markdown import as_text

MOST_IN_MARKDOWN = 2000


def export(window: Window) -> StreamingHttpResponse:
    name = f"timeline-{window.places.only or 'fleet'}-{window.since:%Y-%m-%d}"
    if window.params.format == "md":
        return download(f"{name}.md", "text/markdown", (f"{it}\n" for it in _markdown(window)))
    changes = window.changes().order_by("time", "pk").iterator()
    rows = (list(vars(ChangeItem.of(change, window.places)).values()) for change in changes)
    return csv_response(f"{name}.csv", list(ChangeItem.model_fields), rows)


def _markdown(window: Window) -> Iterator[str]:
    places, changes = window.places, window.changes().order_by("time", "pk")
    total, names = changes.count(), listed([cluster.name for cluster in places.clusters], 5)
    yield f"# Timeline of {as_text(names or 'no cluster')}\n"
    yield f"{counted(total, 'change')} from {_time(window.since)} to {_time(window.until)} UTC."
    yield "Their order doesn't show that one caused another."
    for name in ("lane", "kind", "namespace", "name"):
        if chosen := getattr(window.params, name):
            yield f"Only those whose {name} is {as_text(' or '.join(chosen))} are listed."
    if total > MOST_IN_MARKDOWN:
        yield f"These are the first {MOST_IN_MARKDOWN:,}. The CSV has them all."
    yield "\n| Time (UTC) | Cluster | Lane | Object | Change | Message |\n|---|---|---|---|---|---|"
    for row in rows_of(changes[:MOST_IN_MARKDOWN], places):
        it = row.change
        about = f"{it.kind} {'/'.join(filter(None, [it.namespace, it.name]))}"
        cells = _time(it.time), row.cluster.name, it.lane, about, row.text, it.message
        yield f"| {' | '.join(map(as_text, cells))} |"
    if places.clusters and (missing := list(_missing(window))):
        yield "\n## What wasn't seen\n"
        yield from missing


def _missing(window: Window) -> Iterator[str]:
    evidence, filled = (
        Evidence(window),
        set(window.changes().values_list("lane", flat=True).distinct()),
    )
    if any(cluster.is_snapshot for cluster in window.places.clusters):
        yield "- A snapshot's files hold only the last change of each condition and container."
    for lane in window.lanes:
        title = LANES[lane].title
        if lane not in filled and not (why := evidence.why_empty(lane)).startswith("No changes"):
            yield f"- {title}: {as_text(why)}"
        for start, end, why in evidence.gaps(lane):
            times = f"{_time(max(start, window.since))} to {_time(min(end, window.until))}"
            yield f"- {title}, {times}: {as_text(why)}"


def _time(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S}"

"""This module counts callers' requests over a range of hours, for the sparklines and the chart.

Hours are whole hours since 1970. A range's step is the width of one bar.
"""

from collections.abc import Sequence
from datetime import datetime
from math import ceil

from collectors.removals.readiness.callers import Caller
from collectors.removals.readiness.evidence import Evidence
from collectors.removals.spans import Span
from collectors.removals.usage import hour_of
from dashboard.web.charts import Chart, Series

MOST_BARS = 200
_COLORS = {"blocks": "bad", "unknown": "unknown", "waived": "warn", "quiet": "ok"}


def window_hours(evidence: Evidence) -> range:
    """Start at the first hour in which anything was seen, so a young cluster fills its chart."""
    activities = [it for of_api in evidence.activities.values() for it in of_api]
    seen = [*(it.span.start for it in evidence.watches), *(it.first_call for it in activities)]
    now = hour_of(evidence.now)
    first = max(min([now - 23, *map(hour_of, seen)]), evidence.first_hour)
    return _in_bars(first, max([now, *(it.last_hour for it in activities)]) + 1)


def zoomed(hours: range, since: datetime | None, until: datetime | None) -> range:
    """Narrow the hours to those that the times touch. Most sources count only by the hour."""
    start = max(hours.start, hour_of(since)) if since else hours.start
    stop = min(hours.stop, ceil(until.timestamp() / 3600)) if until else hours.stop
    start = min(start, hours.stop)
    return _in_bars(start, max(start, stop))


def by_hour(caller: Caller, hours: range) -> list[int]:
    counts = [0] * len(hours)
    for hour, requests in caller.activity.requests_by_hour:
        if hours.start <= hour < hours.stop:
            counts[(hour - hours.start) // hours.step] += requests
    return counts


def chart_of(callers: Sequence[Caller], hours: range, unwatched: Sequence[Span]) -> Chart:
    series = []
    for standing in dict.fromkeys(caller.standing for caller in callers):
        each = [by_hour(caller, hours) for caller in callers if caller.standing is standing]
        counts = list(map(sum, zip(*each, strict=True)))
        series.append(Series(standing.capitalize(), _COLORS.get(standing, "quiet"), counts))
    gaps = [(it.start.timestamp(), it.end.timestamp(), "Nothing was watching.") for it in unwatched]
    return Chart(hours.start * 3600, hours.step * 3600, series, gaps)


def _in_bars(start: int, stop: int) -> range:
    return range(start, stop, max(1, ceil((stop - start) / MOST_BARS)))

"""This module makes the explorer's chart: occurrences over time, with gaps and upgrades marked."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from collectors.clusters.models import Upgrade
from collectors.events.occurrences import HOUR
from collectors.fields import from_micros, to_micros
from dashboard.events.axis import SECOND, Axis, stored_hours
from dashboard.events.histogram import NORMAL, OTHER, WARNING, Histogram, histogram
from dashboard.events.selection import Selection
from dashboard.web.charts import Chart, Series
from dashboard.web.gaps import first_of, joined_gaps

# A range with no start is drawn from the end of its last silence of this length.
LONG_SILENCE = 31 * 24 * HOUR


class Timeline(NamedTuple):
    """`whole` counts the selection. The chart may leave out what came before `drawn_from`."""

    whole: Histogram
    chart: Chart
    drawn_from: datetime
    left_out: int


def timeline(selection: Selection) -> Timeline:
    whole = drawn = histogram(selection)
    if not selection.since:
        while stretch := _latest_stretch(selection, drawn):
            selection, drawn = stretch, histogram(stretch)
    axis, counts = drawn.axis, drawn.counts
    series = [Series("Warning", "warn", counts[WARNING]), Series("Normal", "quiet", counts[NORMAL])]
    if any(counts[OTHER]):
        series.append(Series("Other", "unknown", counts[OTHER]))
    gaps, marks = gaps_along(selection, axis), _upgrades(selection, axis)
    chart = Chart(axis.start // SECOND, axis.width // SECOND, series, gaps, marks)
    return Timeline(whole, chart, from_micros(axis.low), whole.occurrences - drawn.occurrences)


def _latest_stretch(selection: Selection, drawn: Histogram) -> Selection | None:
    """Narrow the range to its last run of activity, or return None if it has no long silence.

    Otherwise one old snapshot would stretch the chart over years, and leave it all but empty.
    """
    axis, totals = drawn.axis, map(sum, zip(*drawn.counts.values(), strict=True))
    busy = [axis.start + index * axis.width for index, total in enumerate(totals) if total]
    if not busy:
        return None
    ends = [(axis.low - axis.width, busy[0]), *pairwise(busy)]
    starts = [later for earlier, later in ends if later - earlier - axis.width > LONG_SILENCE]
    end = busy[-1] + axis.width
    ends_in_silence = axis.high - end > LONG_SILENCE
    if not starts and not ends_in_silence:
        return None
    hours = stored_hours(selection).filter(hour__gte=max(starts, default=busy[0]), hour__lt=end)
    first, last = hours.first(), hours.last()
    if first is None or last is None:
        return None
    until = from_micros(last + HOUR) if ends_in_silence else selection.until
    narrowed = replace(selection, since=from_micros(first), until=until)
    return None if narrowed == selection else narrowed


def gaps_along(selection: Selection, axis: Axis) -> list[tuple[float, float, str]]:
    """Return each gap's start and end, in seconds since 1970, and its reason."""
    gaps = joined_gaps(selection.clusters_with_sources, ["events"], *axis.bounds)
    return [(start.timestamp(), end.timestamp(), why) for start, end, why in gaps]


def _upgrades(selection: Selection, axis: Axis) -> list[tuple[float, str]]:
    """Return one mark for each bucket in which any cluster was upgraded."""
    upgrades = Upgrade.objects.filter(
        cluster__in=selection.cluster_ids, at__gte=axis.low, at__lt=axis.high
    ).order_by("at", "pk")
    by_bucket = defaultdict(list)
    for at, name, version in upgrades.values_list("at", "cluster__name", "version"):
        by_bucket[axis.bucket_of(to_micros(at))].append((at.timestamp(), f"{name} to {version}"))
    return [(each[0][0], first_of([text for _, text in each])) for each in by_bucket.values()]

"""This module draws a template's state as a band, and its events as a chart by cause."""

from collections import defaultdict
from collections.abc import Sequence

from collectors.policies.causes import Cause
from collectors.policies.states import State
from dashboard.policies.folding import Event
from dashboard.policies.rows import Row
from dashboard.web.charts import Chart, Series, bucket_seconds

BAND_WIDTH = 1000
COLORS: dict[str, str] = {
    Cause.FLIP: "bad",
    Cause.CHANGED: "warn",
    Cause.FIRST: "accent",
    Cause.UNCOMPARABLE: "unknown",
    Cause.RECURRING: "recurring",
    Cause.EQUIVALENT: "quiet",
    Cause.REORDERED: "reordered",
    Cause.VOLATILE: "volatile",
    Cause.REPEAT: "repeat",
}


def band_paths(row: Row) -> list[tuple[str, str]]:
    """Return an SVG path for each state. The worst is drawn last, so a brief violation shows."""
    start, end = row.drawn
    scale = BAND_WIDTH / max((end - start).total_seconds(), 1e-6)
    marks: defaultdict[str, dict[int, int]] = defaultdict(dict)
    for stretch in row.band:
        left = min(BAND_WIDTH - 1, round((stretch.start - start).total_seconds() * scale))
        right = round(((stretch.end or end) - start).total_seconds() * scale)
        marks[stretch.state][left] = max(1, right - left)
    return [
        (state, "".join(f"M{left} 0h{width}v1H{left}z" for left, width in marks[state].items()))
        for state in reversed(State)
        if state in marks
    ]


def chart_of(events: Sequence[Event], row: Row) -> Chart | None:
    if not events:
        return None
    start = min(row.drawn[0], events[0].time).timestamp()
    end = max(row.drawn[1], events[-1].time).timestamp()
    width = bucket_seconds(end - start)
    first = int(start // width * width)
    counts: defaultdict[str, list[int]] = defaultdict(lambda: [0] * (int(end - first) // width + 1))
    gaps, previous = [], start
    for event in events:
        time = event.time.timestamp()
        counts[event.cause][int(time - first) // width] += 1
        if event.unseen_since:
            since = max(previous, event.unseen_since.timestamp())
            gaps.append((since, time, "Events may be missing here."))
        previous = time
    series = [
        Series(cause, color, counts[cause]) for cause, color in COLORS.items() if cause in counts
    ]
    return Chart(first, width, series, gaps)

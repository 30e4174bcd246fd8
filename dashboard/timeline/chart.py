"""This lays out the timeline's picture: the axis, and each lane with its tracks and gaps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from html import escape
from typing import NamedTuple

from django.utils.http import urlencode
from django.utils.safestring import SafeString, mark_safe

from collectors.fields import from_micros
from collectors.findings.models import Lane
from collectors.formats.formatting import counted
from dashboard.events.histogram import WARNING, histogram
from dashboard.timeline.evidence import LANES, Evidence
from dashboard.timeline.formatting import stamp
from dashboard.timeline.shapes import Shape, as_svg, joined
from dashboard.timeline.tracks import Track, Tracks
from dashboard.timeline.window import Window
from dashboard.web.charts import bucket_seconds
from dashboard.web.gaps import Unseen

SHOWN_TRACKS, FOLDED_TRACKS = 12, 32
# Shapes are joined at the first of these distances, in percent, that leaves at most MOST_SHAPES.
GRAINS, MOST_SHAPES = (0.5, 1, 2, 4, 8, 16, 101), 550
MOST_GAPS = 20


@dataclass
class Line:
    """One line of the picture. It draws one track, or several together."""

    title: str
    detail: str
    url: str
    shapes: list[Shape]

    @property
    def svg(self) -> SafeString:
        return mark_safe(as_svg(self.shapes))


@dataclass
class DrawnLane:
    name: Lane
    changes: int
    gaps: list[tuple[str, str, str]]
    why_empty: str = ""
    shown: list[Line] = field(default_factory=list)
    # This draws together all the tracks that aren't shown. Some of them are `folded` beneath it.
    rest: Line | None = None
    folded: list[Line] = field(default_factory=list)
    left_out: int = 0

    @property
    def title(self) -> str:
        return LANES[self.name].title


class Tick(NamedTuple):
    x: str
    time: datetime
    label: str


class Chart:
    """With `is_strip`, a chart has one line for each lane, and omits findings and empty lanes."""

    def __init__(self, window: Window, *, is_strip: bool = False) -> None:
        self.window, self.is_strip = window, is_strip
        self.tracks, self.evidence = Tracks(window), Evidence(window)
        self.warnings, self.histogram = self._histogram()
        lanes = [self._lane(lane) for lane in window.lanes if not is_strip or lane != Lane.FINDINGS]
        is_brief = is_strip or window.is_of_objects
        self.lanes = [it for it in lanes if not (is_brief and it.why_empty)]
        self._join([line for it in lanes for line in (*it.shown, it.rest, *it.folded) if line])

    @property
    def warnings_url(self) -> str:
        window, params = self.window, self.window.params
        clusters = [window.places.only.name] if window.places.only else params.cluster
        objects = window.warnings.filters.model_dump(exclude_defaults=True)
        times = {"since": stamp(window.since), "until": stamp(window.until)}
        query = {"cluster": clusters, "label": params.label, **objects, **times}
        return f"/events/?{urlencode(query, doseq=True)}"

    @property
    def ticks(self) -> list[Tick]:
        return list(self._ticks())

    def _ticks(self) -> Iterator[Tick]:
        since, until = (int(it.timestamp()) for it in (self.window.since, self.window.until))
        step = bucket_seconds(until - since, most=9)
        for seconds in range(since - since % step + step, until, step):
            time = from_micros(seconds * 10**6)
            is_day = step >= 86_400 or not seconds % 86_400
            label = f"{time:%Y-%m-%d}" if is_day else f"{time:%H:%M:%S}"[: 8 if step < 60 else 5]
            yield Tick(f"{self.window.percent(time):.1f}", time, label)

    def _lane(self, name: Lane) -> DrawnLane:
        tracks = sorted(self.tracks.by_lane[name].values(), key=_most_pressing_first)
        lane = DrawnLane(name, sum(track.changes for track in tracks), self._gaps(name))
        if not tracks and not (name == Lane.WARNINGS and self.warnings):
            lane.why_empty = self.evidence.why_empty(name)
        notable = sum(track.interest is not None for track in tracks)
        count = 0 if self.is_strip else min(notable, SHOWN_TRACKS)
        if not self.is_strip and len(tracks) <= count + 1:
            count = len(tracks)
        shown, rest = sorted(tracks[:count], key=_earliest_first), tracks[count:]
        lane.shown = list(map(self._line, shown))
        if rest:
            is_quiet = count >= notable
            quiet = "already open" if name == Lane.FINDINGS else "with no trouble"
            title = f"{len(rest):,}{' more' * bool(count)}{f' {quiet}' * is_quiet}"
            together = [shape for track in rest for shape in track.shapes]
            lane.rest = Line(title, "", "", together)
            lane.folded = [] if self.is_strip else list(map(self._line, rest[:FOLDED_TRACKS]))
            lane.left_out = len(rest) - len(lane.folded)
        return lane

    def _line(self, track: Track) -> Line:
        return Line(track.title, track.detail, self.tracks.url_of(track), track.shapes)

    def _gaps(self, lane: Lane) -> list[tuple[str, str, str]]:
        """Return each gap's start and width in percent, and its reason. Many are drawn as one."""
        gaps, percent = self.evidence.gaps(lane), self.window.percent
        if len(gaps) > MOST_GAPS:
            early, gaps = gaps[:-MOST_GAPS], gaps[-MOST_GAPS:]
            why = f"{counted(len(early), 'gap')} in this time. Zoom in to see them."
            gaps.append(Unseen(early[0].start, max(gap.end for gap in early), why))
        if self.tracks.drawn_from:
            gaps.append(Unseen(self.window.since, self.tracks.drawn_from, "Too many to draw."))
        return [
            (f"{percent(start):.1f}", f"{max(0.2, percent(end) - percent(start)):.1f}", why)
            for start, end, why in gaps
        ]

    def _histogram(self) -> tuple[int, SafeString]:
        if Lane.WARNINGS not in self.window.lanes:
            return 0, SafeString()
        found = histogram(self.window.warnings)
        axis, counts, bars = found.axis, found.counts[WARNING], []
        for index, count in enumerate(counts):
            if count:
                start, end = (
                    from_micros(axis.start + it * axis.width) for it in (index, index + 1)
                )
                x, height = self.window.percent(start), max(3, 100 * count / max(counts))
                title = escape(f"{start:%Y-%m-%d %H:%M:%S} UTC {counted(count, 'warning')}")
                bars.append(
                    f'<rect x="{x:.2f}%" width="{(self.window.percent(end) - x) * 0.88:.2f}%" '
                    f'y="{100 - height:.0f}%" height="100%"><title>{title}</title></rect>'
                )
        return found.warnings, mark_safe("".join(bars))

    def _join(self, lines: Sequence[Line]) -> None:
        for grain in GRAINS:
            drawn = [joined(line.shapes, grain) for line in lines]
            if sum(map(len, drawn)) <= MOST_SHAPES:
                break
        for line, shapes in zip(lines, drawn, strict=True):
            line.shapes = shapes


def _most_pressing_first(track: Track) -> tuple[int, bool, str]:
    return 1 if track.interest is None else -track.interest, not track.changes, track.title


def _earliest_first(track: Track) -> tuple[datetime, str]:
    return track.first.time, track.title

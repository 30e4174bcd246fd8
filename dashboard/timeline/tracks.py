"""This sorts a window's changes into tracks: one for each object, or for each of many clusters."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from django.db.models import Q
from django.db.models.functions import Left
from django.utils.http import urlencode

from collectors.clusters.models import Cluster
from collectors.findings.models import ChangeTone, Lane
from dashboard.timeline.formatting import describe, is_first_seen, stamp, state_of, story_url
from dashboard.timeline.shapes import Shape
from dashboard.timeline.window import Window

# Only this many of the newest changes are drawn, and this many of the worst earlier states.
MOST_DRAWN = 10_000
# While one of these conditions is healthy, it is drawn as a thin line. Other good news is a mark.
_MAIN_CONDITIONS = ("Available", "Ready", "Updated")
_ALWAYS_BARS = (Lane.ALERTS, Lane.FINDINGS)


class _Drawn(NamedTuple):
    cluster_id: int
    managed_cluster: str
    lane: str
    kind: str
    namespace: str
    name: str
    what: str
    before: str | None
    after: str
    tone: int
    time: datetime
    until: datetime
    reported_at: datetime | None
    url: str
    summary: str


@dataclass
class Track:
    title: str
    detail: str
    # This is the first row drawn on it, which its address is made from.
    first: _Drawn
    shapes: list[Shape] = field(default_factory=list)
    changes: int = 0
    # This is the worst tone that calls for a look. A track without one is folded away.
    interest: int | None = None


class Tracks:
    """This holds the tracks by lane. Nothing before `drawn_from` is drawn, if that is set."""

    def __init__(self, window: Window) -> None:
        self.window, self.drawn_from = window, None
        self.by_lane: defaultdict[str, dict[object, Track]] = defaultdict(dict)
        rows = window.params.narrow(window.places.rows()).annotate(summary=Left("message", 100))
        changes = rows.filter(time__gte=window.since, time__lt=window.until, is_transition=True)
        newest = list(changes.order_by("-time").values_list(*_Drawn._fields)[: MOST_DRAWN + 1])
        drawn = list(map(_Drawn._make, reversed(newest[:MOST_DRAWN])))
        if len(newest) > MOST_DRAWN:
            self.drawn_from = drawn[0].time
        start = self.drawn_from or window.since
        lasting = Q(tone__gt=ChangeTone.OK)
        if window.places.only:
            lasting |= Q(what__in=_MAIN_CONDITIONS)
        states = rows.filter(lasting, until__gt=start, time__lt=window.until)
        earlier = states.filter(Q(time__lt=start) | Q(is_transition=False)).order_by("-tone")
        for row in map(_Drawn._make, earlier.values_list(*_Drawn._fields)[:MOST_DRAWN]):
            self._add(row, is_change=False)
        for row in drawn:
            self._add(row, is_change=True)

    def url_of(self, track: Track) -> str:
        window, row = self.window, track.first
        cluster = window.places.place_of(row.cluster_id, row.managed_cluster).name
        if window.places.only:
            return row.url or story_url(cluster, row.kind, row.namespace, row.name)
        times = {"since": stamp(window.since), "until": stamp(window.until)}
        return f"/timeline/?{urlencode({'cluster': cluster, **times})}"

    def _add(self, row: _Drawn, is_change: bool) -> None:
        window = self.window
        cluster = window.places.place_of(row.cluster_id, row.managed_cluster)
        track, start = self._track(row, cluster), window.percent(row.time)
        text = f"{row.name}: {describe(row)}"
        is_main = row.what in _MAIN_CONDITIONS and row.tone == ChangeTone.OK and window.places.only
        is_bar = row.until > row.time and (row.tone > ChangeTone.OK or row.lane in _ALWAYS_BARS)
        if is_bar or (is_main and row.until > row.time):
            end = window.percent(min(row.until, max(cluster.now(), row.time)))
            label = state_of(row.lane, row.what, row.after)
            track.shapes.append(Shape(start, end, row.tone, row.time, text, label))
        if is_change and not is_bar:
            track.shapes.append(Shape(start, None, row.tone, row.time, text))
        track.changes += is_change
        if _is_notable(row, is_change):
            track.interest = max(track.interest or 0, row.tone)

    def _track(self, row: _Drawn, cluster: Cluster) -> Track:
        if not self.window.places.only:
            key: tuple[str, ...] = (cluster.name, "")
        elif row.lane == Lane.FINDINGS:
            key = row.summary, "" if row.name in row.summary.split() else row.name
        elif row.lane == Lane.WARNINGS:
            key = row.what, row.kind
        else:
            key = row.name, row.namespace or row.kind
        tracks = self.by_lane[row.lane]
        if key not in tracks:
            tracks[key] = Track(key[0], key[1], row)
        return tracks[key]


def _is_notable(row: _Drawn, is_change: bool) -> bool:
    """Say whether a row unfolds its track. Old findings and healthy conditions don't."""
    if not is_change or is_first_seen(row):
        return row.tone > ChangeTone.OK and row.lane != Lane.FINDINGS
    if row.tone == ChangeTone.NONE and row.before is not None:
        return True  # A condition turned, and it isn't known to be harmless.
    return row.tone > ChangeTone.OK or row.after not in ("True", "False", "Unknown", "Compliant")

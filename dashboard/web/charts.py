"""A chart is what static/chart.js draws: stacked bars over time, with gaps and marks."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

import msgspec

_WIDTHS = (
    *(1, 2, 5, 10, 15, 30),
    *(60 * minutes for minutes in (1, 2, 5, 10, 15, 30)),
    *(3600 * hours for hours in (1, 2, 3, 6, 12)),
    *(86_400 * days for days in (1, 2, 7, 30, 365)),
)


def bucket_seconds(seconds: float, most: int = 120) -> int:
    """Return the narrowest round width that covers this long in `most` buckets or fewer."""
    return next((width for width in _WIDTHS if seconds / width <= most), _WIDTHS[-1] * 100)


@dataclass(frozen=True)
class Series:
    label: str
    color: str  # This names a variable of the stylesheet, such as ok, warn, bad or quiet.
    counts: Sequence[int]

    @property
    def total(self) -> int:
        return sum(self.counts)


@dataclass(frozen=True)
class Chart:
    """Times are seconds since 1970. Dragging over it sets the page's `since` and `until`."""

    start: int
    width: int
    series: Sequence[Series]
    gaps: Sequence[tuple[float, float, str]] = ()
    marks: Sequence[tuple[float, str]] = ()

    @property
    def bucket(self) -> timedelta:
        return timedelta(seconds=self.width)

    @property
    def json(self) -> str:
        return msgspec.json.encode(self).decode()

"""This module detects episodes: floods of events, and flaps in and out of compliance."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

import msgspec

FLOOD, FLAP = "flood", "flap"


@dataclass(frozen=True)
class Threshold:
    """An episode starts with more than `start` in a window, and ends with `end` or fewer."""

    start: int
    end: int
    window: timedelta

    def __post_init__(self) -> None:
        if not 0 <= self.end < self.start or not timedelta(0) < self.window <= timedelta(days=7):
            raise ValueError("it must end below where it starts, in a window of up to a week")


DEFAULTS = {
    FLOOD: Threshold(start=20, end=5, window=timedelta(minutes=5)),
    FLAP: Threshold(start=3, end=1, window=timedelta(hours=1)),
}


def thresholds_from(environment: Mapping[str, str]) -> dict[str, Threshold]:
    """Read `WATCHKEEPER_FLOOD` and `WATCHKEEPER_FLAP`, which each hold `start,end,seconds`."""
    thresholds = dict(DEFAULTS)
    for kind in DEFAULTS:
        name = f"WATCHKEEPER_{kind.upper()}"
        if text := environment.get(name):
            try:
                start, end, seconds = map(int, text.split(","))
                thresholds[kind] = Threshold(start, end, timedelta(seconds=seconds))
            except (ValueError, OverflowError):
                raise SystemExit(
                    f"{name} must be start,end,seconds, such as 20,5,300, with end below start "
                    "and at most a week of seconds."
                ) from None
    return thresholds


class Burst(msgspec.Struct, array_like=True):
    """A burst is an episode as its detector sees it. It ends at `end`, unless more events come."""

    start: datetime
    last: datetime
    end: datetime
    count: int


class Detector(msgspec.Struct, array_like=True):
    """A detector takes occurrences in time order, and keeps only the latest few."""

    times: list[datetime] = []
    burst: Burst | None = None

    def add(self, time: datetime, threshold: Threshold) -> Burst | None:
        """Add an occurrence, and return the episode that it starts or prolongs, if any."""
        if self.burst and time >= self.burst.end:
            # What belonged to one episode doesn't count towards the next.
            self.burst, self.times = None, []
        self.times = [*self.times[-threshold.start :], time]
        if self.burst:
            self.burst.count += 1
        elif len(self.times) > threshold.start and time - self.times[0] < threshold.window:
            self.burst = Burst(self.times[0], time, time, len(self.times))
        else:
            return None
        self.burst.last = time
        self.burst.end = self.times[-threshold.end - 1 :][0] + threshold.window
        return self.burst

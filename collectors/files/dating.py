"""When each file was captured: as given, else by its archive, else by the newest time in it."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

CLOCK_SKEW = timedelta(days=1)


class Capture(NamedTuple):
    time: datetime
    basis: str


class _Origin(NamedTuple):
    source: int
    folder: str


@dataclass
class Dating:
    """Each input is dated alone, so that reading two together equals reading them in turn."""

    given: datetime | None
    origins: dict[_Origin, int] = field(default_factory=dict)
    stamps: dict[_Origin, datetime] = field(default_factory=dict)
    newest: dict[int, datetime] = field(default_factory=dict)
    horizon: datetime = field(default_factory=lambda: datetime.now(UTC) + CLOCK_SKEW)

    def origin(self, source: int, name: str) -> int:
        """A number for the folder that a file of the nth input is in."""
        return self.origins.setdefault(_Origin(source, _folder_of(name)), len(self.origins))

    def stamp(self, source: int, name: str, time: datetime) -> None:
        """A `timestamp` file dates everything in and below its folder."""
        if time <= self.horizon:
            self.stamps[_Origin(source, _folder_of(name))] = time

    def saw(self, source: int, time: datetime | None) -> None:
        # One reporter whose clock is years ahead mustn't carry the whole snapshot with it.
        if time and time <= self.horizon:
            self.newest[source] = max(time, self.newest.get(source, time))

    def captures(self) -> list[Capture | None]:
        """By origin. Files that mention no time borrow the latest of those read with them."""
        own = [self._capture(origin) for origin in self.origins]
        latest = max(filter(None, own), default=None)
        return [capture or latest for capture in own]

    def _capture(self, origin: _Origin) -> Capture | None:
        if self.given:
            return Capture(self.given, "as given")
        source, folder = origin
        while not (time := self.stamps.get(_Origin(source, folder))) and folder:
            folder = _folder_of(folder)
        if time:
            return Capture(time, "from the must-gather's timestamp")
        time = self.newest.get(source)
        return Capture(time, "the newest time in the data") if time else None


def _folder_of(name: str) -> str:
    return name.rpartition("/")[0]

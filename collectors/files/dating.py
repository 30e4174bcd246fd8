"""This works out when each file was captured, from --at, a `timestamp` file or its own data."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

CLOCK_SKEW = timedelta(days=1)


class Capture(NamedTuple):
    time: datetime
    basis: str
    # This is false if the time was only taken from the data.
    is_stated: bool = True


class _Origin(NamedTuple):
    input_number: int
    folder: str


@dataclass
class Dating:
    """Each input is dated alone, so that reading two together equals reading them in turn."""

    given: datetime | None
    origins: dict[_Origin, int] = field(default_factory=dict)
    timestamps: dict[_Origin, datetime] = field(default_factory=dict)
    newest_by_input: dict[int, datetime] = field(default_factory=dict)
    # A reporter whose clock is years ahead mustn't carry the whole snapshot with it.
    latest_credible: datetime = field(default_factory=lambda: datetime.now(UTC) + CLOCK_SKEW)

    def origin(self, input_number: int, name: str) -> int:
        """Return a number for the folder that this file is in, as an index into `captures`."""
        return self.origins.setdefault(_Origin(input_number, _folder_of(name)), len(self.origins))

    def add_timestamp(self, input_number: int, name: str, time: datetime) -> None:
        """A `timestamp` file dates everything in and below its folder."""
        if time <= self.latest_credible:
            self.timestamps[_Origin(input_number, _folder_of(name))] = time

    def add_data_time(self, input_number: int, time: datetime) -> None:
        self.newest_by_input[input_number] = max(time, self.newest_by_input.get(input_number, time))

    def captures(self) -> list[Capture | None]:
        """Return each origin's capture. An input that mentions no time borrows the latest."""
        own = [self._capture(origin) for origin in self.origins]
        latest = max(filter(None, own), default=None)
        return [capture or latest for capture in own]

    def _capture(self, origin: _Origin) -> Capture | None:
        if self.given:
            return Capture(self.given, "as given")
        number, folder = origin
        while not (time := self.timestamps.get(_Origin(number, folder))) and folder:
            folder = _folder_of(folder)
        if time:
            return Capture(time, "from the must-gather's timestamp")
        time = self.newest_by_input.get(number)
        return Capture(time, "the newest time in the data", is_stated=False) if time else None


def _folder_of(name: str) -> str:
    return name.rpartition("/")[0]

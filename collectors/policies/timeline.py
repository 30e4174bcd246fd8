"""This module works out a template's state over time. Time that nobody saw is Unknown."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

from collectors.policies.states import State


class Stretch(NamedTuple):
    start: datetime
    end: datetime | None
    state: str


def timeline(
    states: Iterable[Stretch], blind: Iterable[Stretch], since: datetime, until: datetime
) -> list[Stretch]:
    """Return the stretches between `since` and `until`, starting at the first known state.

    Wherever a `blind` stretch lies, the state is Unknown. Blind stretches may overlap, but `states`
    belong to one template and don't.
    """
    hidden = sorted(((start, end or until) for start, end, _ in blind), reverse=True)
    found: list[Stretch] = []
    for start, end, state in sorted(states, key=attrgetter("start")):
        start, end = max(start, since), min(end or until, until)
        while start < end:
            while hidden and hidden[-1][1] <= start:
                hidden.pop()
            blind_start, blind_end = hidden[-1] if hidden else (end, end)
            stop, shown = (
                (blind_end, State.UNKNOWN) if blind_start <= start else (blind_start, state)
            )
            if found and found[-1].state == shown and found[-1].end == start:
                start = found.pop().start
            found.append(Stretch(start, min(stop, end), shown))
            start = stop
    return found


def share_compliant(times: Mapping[str, float]) -> float | None:
    """Return the compliant share of the time, or None if the state was never known.

    Time in the state Unknown counts against it.
    """
    total = sum(times.values())
    return times.get(State.COMPLIANT, 0) / total if total > times.get(State.UNKNOWN, 0) else None

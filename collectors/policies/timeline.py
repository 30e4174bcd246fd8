"""A template's state over time, with the stretches that nobody saw left unknown."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from collectors.policies.states import State, worst


class Stretch(NamedTuple):
    start: datetime
    end: datetime | None
    state: str


def timeline(
    states: Iterable[Stretch], blind: Iterable[Stretch], since: datetime, until: datetime
) -> list[Stretch]:
    """The range from its first known state on, without overlaps.

    Where stretches overlap, as those of a policy's templates do, the worst state holds. A blind
    stretch hides whatever lies under it.
    """
    edges = []
    for hides, stretches in ((False, states), (True, blind)):
        for start, end, state in stretches:
            start, end = max(start, since), min(end or until, until)
            if start < end:
                edges += [(start, 1, "" if hides else state), (end, -1, "" if hides else state)]
    if len(edges) == 2 and edges[0][2]:  # one state throughout, as most templates have
        return [Stretch(edges[0][0], edges[1][0], edges[0][2])]
    edges.sort()
    found: list[Stretch] = []
    active: Counter[str] = Counter()
    for (time, step, state), (following, _, _) in pairwise(edges):
        active[state] += step
        holding = [name for name, count in active.items() if count and name]
        if time == following or not holding:
            continue
        shown = State.UNKNOWN if active[""] else worst(holding)
        if found and found[-1].state == shown and found[-1].end == time:
            time = found.pop().start
        found.append(Stretch(time, following, shown))
    return found


def seconds_by_state(stretches: Iterable[Stretch]) -> dict[str, float]:
    seconds: dict[str, float] = {}
    for start, end, state in stretches:
        seconds[state] = seconds.get(state, 0) + ((end or start) - start).total_seconds()
    return seconds


def share_compliant(seconds: dict[str, float]) -> float | None:
    """Unknown time counts against it. None where the state was never known."""
    total = sum(seconds.values())
    return (
        seconds.get(State.COMPLIANT, 0) / total if total > seconds.get(State.UNKNOWN, 0) else None
    )

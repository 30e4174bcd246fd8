"""This merges overlapping sources into one history for each caller, counting no request twice."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain, pairwise
from statistics import median_low

import msgspec

from collectors.removals.apis import Api
from collectors.removals.usage import (
    ANYONE,
    CONTROL_PLANE,
    OPEN_WATCH,
    OTHER_AGENTS,
    TrafficSource,
    Usage,
    moment_at,
)

# This stands in for the user of requests that no source names.
UNNAMED = ""
# Other sources count a watch when it opens, and /metrics when it ends, up to this much later.
_LONGEST_WATCH_HOURS = 2


class Activity(msgspec.Struct, frozen=True, gc=False):
    """What one user asked of one API. Gaps are in hours, between hours that had requests.

    `hourly` ends with the hour of the last call, and `earlier` has each busy hour before it begins.
    `awaiting_names` marks unnamed requests so new that APIRequestCount, which lags /metrics by
    minutes, has yet to report them.
    """

    api: Api
    user: str
    agents: tuple[str, ...]
    verbs: tuple[str, ...]
    sources: tuple[TrafficSource, ...]
    first_call: datetime
    last_call: datetime
    hourly: tuple[int, ...]
    active_hours: int
    usual_gap: int
    longest_gap: int
    awaiting_names: bool = False
    earlier: tuple[tuple[int, int], ...] = ()

    @property
    def last_hour(self) -> int:
        return int(self.last_call.timestamp()) // 3600

    @property
    def requests_by_hour(self) -> Iterator[tuple[int, int]]:
        return chain(self.earlier, enumerate(self.hourly, self.last_hour + 1 - len(self.hourly)))

    def requests_since(self, first_hour: int) -> int:
        hours = self.last_hour - first_hour + 1
        recent = sum(self.hourly[-hours:]) if hours > 0 else 0
        return recent + sum(requests for hour, requests in self.earlier if hour >= first_hour)


def merge(api: Api, usage: Iterable[Usage], keep_hours: int) -> list[Activity]:
    """Take the largest count for each hour and caller. What is left of a total is unnamed."""
    rows: dict[str, list[Usage]] = defaultdict(list)
    for row in usage:
        rows[row.user].append(row)
    totals = rows.pop(ANYONE, [])
    callers = [
        _activity(api, user, own, _largest(own), keep_hours) for user, own in sorted(rows.items())
    ]

    left = _unexplained([row for row in totals if row.agent != OTHER_AGENTS], rows.values())
    if partial := [row for row in totals if row.agent == OTHER_AGENTS]:
        # The control plane's many requests mustn't explain away a count that leaves them out.
        left += _unexplained(
            partial,
            ([row for row in own if not _is_control_plane(row.agent)] for own in rows.values()),
        )
    if left:
        # Open watches are counted again when they end, so they are a source of their own.
        unnamed = _largest(row for row in left if row.verb != OPEN_WATCH)
        unnamed |= _largest(row for row in left if row.verb == OPEN_WATCH)
        counted = [row.last // 3600 for row in totals if row.source is TrafficSource.REQUEST_COUNTS]
        awaiting = bool(counted) and all(
            row.source is TrafficSource.METRICS and 0 <= row.last // 3600 - max(counted) <= 1
            for row in left
        )
        callers.append(_activity(api, UNNAMED, left, unnamed, keep_hours, awaiting))
    return callers


def _largest(rows: Iterable[Usage]) -> Counter[int]:
    by_source: dict[TrafficSource, Counter[int]] = defaultdict(Counter)
    for row in rows:
        by_source[row.source][row.last // 3600] += row.requests
    largest: Counter[int] = Counter()
    for hours in by_source.values():
        largest |= hours
    return largest


def _is_control_plane(agent: str) -> bool:
    return agent.partition("/")[0] in CONTROL_PLANE


def _unexplained(totals: list[Usage], callers: Iterable[list[Usage]]) -> list[Usage]:
    """Return each total, less the named requests of the hours that it can have come from."""
    named: Counter[int] = Counter()
    watches: Counter[int] = Counter()
    for own in callers:
        named.update(_largest(own))
        watches.update(_largest(row for row in own if row.verb == "watch"))
    unclaimed = {source: named.copy() for source in TrafficSource}
    left = []
    for row in sorted(totals, key=lambda row: (row.last // 3600, -row.first, row.verb)):
        first, last, requests = row.first // 3600, row.last // 3600, row.requests
        if row.verb == OPEN_WATCH:
            requests -= sum(watches[hour] for hour in range(first - _LONGEST_WATCH_HOURS, last + 1))
        else:
            budget = unclaimed[row.source]
            for hour in range(first - _LONGEST_WATCH_HOURS * (row.verb == "watch"), last + 1):
                explained = min(
                    requests, budget[hour], requests if hour >= first else watches[hour]
                )
                budget[hour] -= explained
                requests -= explained
        if requests > 0:
            left.append(row._replace(requests=requests))
    return left


def _activity(
    api: Api, user: str, rows: list[Usage], hours: Counter[int], keep: int, awaiting: bool = False
) -> Activity:
    active = sorted(hours)
    gaps = [later - earlier for earlier, later in pairwise(active)] or [0]
    # An audit log knows the second of a call, and APIRequestCount only its hour.
    exact = [row for row in rows if row.source is TrafficSource.AUDIT]
    earliest = [row for row in exact if row.first // 3600 == active[0]] or rows
    latest = [row for row in exact if row.last // 3600 == active[-1]] or rows
    shown = range(max(active[0], active[-1] - keep), active[-1] + 1)
    return Activity(
        api=api,
        user=user,
        agents=tuple(sorted({row.agent for row in rows} - {"", OTHER_AGENTS})),
        verbs=tuple(sorted({row.verb for row in rows} - {""})),
        sources=tuple(sorted({row.source for row in rows})),
        first_call=moment_at(min(row.first for row in earliest)),
        last_call=moment_at(max(row.last for row in latest)),
        hourly=tuple(hours[hour] for hour in shown),
        active_hours=len(active),
        usual_gap=median_low(gaps),
        longest_gap=max(gaps),
        awaiting_names=awaiting,
        earlier=tuple((hour, hours[hour]) for hour in active if hour < shown.start),
    )

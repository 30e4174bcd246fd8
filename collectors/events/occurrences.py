"""This module estimates when a repeating event occurred, from the counts that were read of it.

The first is at first seen. Those that a reading adds are spread evenly over the time since the
reading before, with the last at its own last seen. Times are in microseconds.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

MINUTE = 60_000_000
HOUR = 60 * MINUTE
SLOT = 5 * MINUTE
# This bounds the work for an event that claims to be decades old.
MAX_SPREAD = 90 * 24 * HOUR


class Span(NamedTuple):
    """An event's count was `before` at the time `since`, and `total` at the time `seen`."""

    since: int
    before: int
    seen: int
    total: int

    def occurrences_before(self, time: int) -> int:
        added = max(0, self.total - self.before)
        if time > self.seen:
            return added
        start = max(self.since, self.seen - MAX_SPREAD)
        if time <= start or not added:
            return 0
        return ((time - start) * added - 1) // (self.seen - start)

    def spread(self, width: int, low: int = 0, high: int = 2**62) -> Iterator[tuple[int, int]]:
        """Yield the start and the occurrences of each bucket in [low, high) that has any."""
        done, total = self.occurrences_before(low), self.occurrences_before(high)
        start = max(self.since, self.seen - MAX_SPREAD)
        while done < total:
            upcoming = start + (done + 1) * (self.seen - start) // (self.total - self.before)
            bucket = upcoming - upcoming % width
            reached = min(total, self.occurrences_before(bucket + width))
            yield bucket, reached - done
            done = reached


def slot_of(time: int) -> int:
    return time - time % SLOT


def spans_from(since: int, before: int, readings: Iterable[tuple[int, int]]) -> list[Span]:
    """Make spans from (last seen, count) readings, keeping the highest in each five minutes.

    The result doesn't depend on the readings' order, or on how often each came.
    """
    kept: dict[int, tuple[int, int]] = {}
    for seen, total in readings:
        kept[slot_of(seen)] = max((total, seen), kept.get(slot_of(seen), (0, 0)))
    spans = []
    for _, (total, seen) in sorted(kept.items()):
        spans.append(Span(min(since, seen), before, seen, total))
        if total > before:
            since, before = seen, total
    return spans

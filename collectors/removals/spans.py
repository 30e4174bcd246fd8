"""This joins and measures stretches of time, such as those during which a source was watching."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple


class Span(NamedTuple):
    start: datetime
    end: datetime


def joined(spans: Iterable[Span], across: timedelta = timedelta(0)) -> list[Span]:
    """Sort the spans, and merge those that overlap or lie at most `across` apart."""
    result: list[Span] = []
    for span in sorted(spans):
        if result and span.start - result[-1].end <= across:
            result[-1] = Span(result[-1].start, max(result[-1].end, span.end))
        else:
            result.append(span)
    return result


def length_since(spans: Iterable[Span], since: datetime) -> timedelta:
    """Return how much of the time after `since` the spans cover. Overlaps count once."""
    parts = (span.end - max(span.start, since) for span in joined(spans) if span.end > since)
    return sum(parts, timedelta(0))

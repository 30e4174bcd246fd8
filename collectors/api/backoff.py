"""A failing source waits longer after each failure, until there is a sign of a repair."""

from collections.abc import Collection
from datetime import timedelta

from collectors.clusters.models import SourceQuerySet, State

FIRST_WAIT = timedelta(seconds=10)
MAX_WAIT = timedelta(minutes=10)
MAX_RETRY_AFTER = timedelta(hours=1)
# Up to this share is added to a wait at random, which spreads a fleet's retries out.
MAX_JITTER = 0.2
FAILURES = [state for state in State if state.is_failure]


def wait_after(failures: int, interval: timedelta, retry_after: float, jitter: float) -> timedelta:
    """Return how long a source waits after this many failures in a row.

    The first retry comes soon, before a watch's cursor expires.
    """
    wait: timedelta = min(FIRST_WAIT * 2 ** min(failures - 1, 10), MAX_WAIT, 10 * interval)
    asked = timedelta(seconds=min(retry_after, MAX_RETRY_AFTER.total_seconds()))
    return max(wait * (1 + jitter), asked)


def end(sources: SourceQuerySet, outcomes: Collection[State] = FAILURES) -> None:
    """Make these sources due now, if their last poll had one of these outcomes."""
    sources.filter(outcome__in=outcomes).make_due()

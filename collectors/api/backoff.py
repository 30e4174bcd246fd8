"""A failing source waits longer after each failure, until there is a sign of a repair."""

import random
from collections.abc import Collection
from datetime import timedelta

from django.utils import timezone

from collectors.clusters.models import Cluster, State

FIRST_WAIT = timedelta(seconds=10)
MAX_WAIT = timedelta(minutes=10)
MAX_RETRY_AFTER = timedelta(hours=1)
FAILURES = [state for state in State if state.is_failure]


def wait_after(failures: int, interval: timedelta, retry_after: float) -> timedelta:
    """Return how long a source waits after this many failures in a row.

    The first retry comes soon, before a watch's cursor expires. The jitter spreads a fleet out.
    """
    wait: timedelta = min(FIRST_WAIT * 2 ** min(failures - 1, 10), MAX_WAIT, 10 * interval)
    asked = timedelta(seconds=min(retry_after, MAX_RETRY_AFTER.total_seconds()))
    return max(wait * random.uniform(1, 1.2), asked)


def end(cluster: Cluster, outcomes: Collection[State] = FAILURES) -> None:
    """Make the cluster's sources due now, if their last poll had one of these outcomes."""
    cluster.sources.filter(outcome__in=outcomes).update(due_at=timezone.now())

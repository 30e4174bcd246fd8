"""This module chooses which of a cluster's sources a worker's visit polls."""

import random
from collections.abc import Collection
from datetime import datetime, timedelta

from django.utils import timezone

from collectors.clusters.models import Cluster, Source, Visit
from collectors.clusters.models.visit import UNANSWERED

# A healthy source joins a visit this much before it is due, or half an interval if that is less.
# Sources that have fallen out of step, as after a retry, then come back into one visit.
MOST_EARLY = timedelta(seconds=30)
# Workers are behind if a visit starts this late, while this many others are waiting.
LATE, BACKLOG = timedelta(seconds=10), 20
# This share of such visits still polls every due source, so that none waits for ever.
FULL_SHARE = 0.04
# For visits that start this late, the share is a quarter of that, so that events keep up.
VERY_LATE = timedelta(seconds=20)


def due_sources(visit: Visit, sources: Collection[Source]) -> list[Source]:
    """Return the sources that are due, and those that would otherwise need a visit of their own."""
    now = timezone.now()
    if visit.cluster.paused or not any(_is_due(source, now) for source in sources):
        return []
    soon = now + min(MOST_EARLY, timedelta(seconds=visit.cluster.poll_interval / 2))
    return [
        source
        for source in sources
        if _is_due(source, now if source.failures else soon)
        or (visit.is_unanswered and source.outcome in UNANSWERED)
    ]


def to_put_off(visit: Visit, due: Collection[Source]) -> list[Source]:
    """Return the sources that must wait for the next visit, because workers are behind."""
    if not visit.due_at or (late := timezone.now() - visit.due_at) < LATE:
        return []
    share = FULL_SHARE if late < VERY_LATE else FULL_SHARE / 4
    if random.random() < share or Visit.due()[:BACKLOG].count() < BACKLOG:
        return []
    if Cluster.objects.filter(hub=visit.cluster_id).exists():
        return []  # Its clusters depend on it for their tokens and their availability.
    return [source for source in due if not source.kind.urgent]


def _is_due(source: Source, time: datetime) -> bool:
    return source.due_at is not None and source.due_at <= time

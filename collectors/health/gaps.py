"""This records the times in which the timeline may have missed changes."""

from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from collectors.api.polling import Poll
from collectors.api.scope import REWRITTEN
from collectors.clusters.models import Cluster
from collectors.health.states import FOLLOWED
from collectors.upgrades.sources import SOURCE_OF

MISSED = "Not every version of these objects could be read, so changes may be missing."
NOT_YET = "These objects weren't read yet. Only their last changes of this time are known."
_FIRST_READ_TAKES = timedelta(minutes=10)
_SOURCES = {"pods", *(SOURCE_OF[kind] for kind in FOLLOWED)}


def last_read(poll: Poll) -> datetime | None:
    """Return when the last good poll began, in whole seconds, as objects give their times."""
    return poll.source.last_success and poll.source.last_success.replace(microsecond=0)


def record_missed(poll: Poll, end: datetime) -> None:
    """Record that some versions between the last good poll and `end` weren't read."""
    if (start := last_read(poll)) and start <= end:
        poll.record_gap(start, end, MISSED)


def record_late_start(poll: Poll) -> None:
    """A source may be switched on, or permitted, long after its cluster was added."""
    added = poll.cluster.created_at
    if not poll.source.last_success and poll.started - added > _FIRST_READ_TAKES:
        poll.record_gap(added, poll.started, NOT_YET)


def on_cluster_rewritten(sender: Cluster, source: str, since: datetime, **_: Any) -> None:
    """Give the timeline's sources the gap that another source found.

    A restored etcd may show only in a newly created object, and nodes are seldom new.
    """
    for other in sender.sources_in_order(*_SOURCES - {source}):
        if other.last_success:
            # Its last poll before the restore may have come up to an interval before `since`.
            start = max(min(other.last_success, since - other.interval), sender.created_at)
            sender.record_gap(other.name, start, timezone.now(), REWRITTEN)

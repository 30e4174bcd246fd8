"""This module chooses which of the visits that are due go into the queue next.

The queue is kept short, so that other jobs never wait behind more than one queue of visits. This
runs at every tick of beat, and is plain SQL for the same reason as `jobs.marks`.
"""

from collectors.jobs.marks import is_waiting
from collectors.storage.bulk import run

QUEUE_LIMIT = 100
# A cluster that doesn't answer holds its thread until a timeout, so such clusters get few places.
UNANSWERED_PLACES = 5

QUEUED = "SELECT is_unanswered FROM clusters_visit WHERE queued_at IS NOT NULL"
PAUSED = "SELECT id FROM clusters_cluster WHERE paused"


def visits_to_enqueue() -> list[int]:
    """Return the ids of the visits to send now. Those that have waited longest come first."""
    queued = [is_unanswered for (is_unanswered,) in run(QUEUED, [])]
    room = QUEUE_LIMIT - len(queued)
    unanswered = _oldest("is_unanswered", min(room, UNANSWERED_PLACES - sum(queued)))
    return _oldest("NOT is_unanswered", room - len(unanswered)) + unanswered


def _oldest(condition: str, limit: int) -> list[int]:
    if limit <= 0:
        return []
    waiting = is_waiting()
    where = f"{condition} AND {waiting.sql} AND cluster_id NOT IN ({PAUSED})"
    query = f"SELECT id FROM clusters_visit WHERE {where} ORDER BY due_at, id LIMIT %s"
    return [pk for (pk,) in run(query, [*waiting.params, limit])]

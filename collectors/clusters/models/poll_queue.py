"""This module chooses which of the visits that are due go into the queue next.

The queue is kept short, so that other jobs never wait behind more than one queue of visits. This
runs at every tick of beat, and is plain SQL for the same reason as `jobs.marks`.
"""

from collectors.jobs.marks import is_waiting
from collectors.storage.bulk import run

QUEUE_LIMIT = 100
# A cluster that doesn't answer holds its thread until a timeout, so such clusters get few places.
UNANSWERED_PLACES = 5

PAUSED = "SELECT id FROM clusters_cluster WHERE paused"


def visits_to_enqueue() -> list[int]:
    """Return the ids of the visits to send now. Those that have waited longest come first.

    Each query reads the whole table, so the first finds both the queued and the unanswered visits.
    """
    waiting = is_waiting()
    may_go = f"{waiting.sql} AND cluster_id NOT IN ({PAUSED})"
    rows = run(
        "SELECT id, is_unanswered, queued_at IS NOT NULL FROM clusters_visit"
        f" WHERE queued_at IS NOT NULL OR (is_unanswered AND {may_go})"
        " ORDER BY queued_at IS NULL, due_at, id LIMIT %s",
        [*waiting.params, QUEUE_LIMIT],
    )
    queued = [is_unanswered for _, is_unanswered, is_queued in rows if is_queued]
    places = max(0, UNANSWERED_PLACES - sum(queued))
    unanswered = [pk for pk, _, is_queued in rows if not is_queued][:places]
    if not (room := QUEUE_LIMIT - len(queued) - len(unanswered)):
        return unanswered
    others = f"SELECT id FROM clusters_visit WHERE NOT is_unanswered AND {may_go}"
    oldest = run(f"{others} ORDER BY due_at, id LIMIT %s", [*waiting.params, room])
    return [pk for (pk,) in oldest] + unanswered

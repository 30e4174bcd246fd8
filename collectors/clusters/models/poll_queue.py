"""This module chooses which of the sources that are due go into the queue next.

The queue is kept short. So the choice reads only the start of an index however large the backlog,
and the jobs that aren't polls never wait behind more than one queue of them. This runs at every
tick of beat, and is plain SQL for the same reason as `jobs.marks`.
"""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from django.utils import timezone

from collectors.clusters.source_kinds import SOURCE_KINDS
from collectors.jobs.marks import Condition, as_param, is_waiting
from collectors.storage.bulk import ids_in, run

POLLS_AT_ONCE = 3  # for each cluster
QUEUE_LIMIT = 100
# The other places go to whatever has waited longest, so that no source waits for ever.
URGENT_PLACES = 75
# A cluster takes only a few of its due sources, so more are read than there are places for.
READ_FOR_EACH_PLACE = 3

# A lane is a share of the threads. Each cluster has two, as its hung sources have their own.
Lane = tuple[int, bool]
LANE = "cluster_id, outcome = 'unreachable'"

QUEUED = f"SELECT {LANE}, name FROM clusters_source WHERE queued_at IS NOT NULL"
RUNNING = f"SELECT {LANE} FROM clusters_source WHERE lease_until > %s AND queued_at IS NULL"
PAUSED = "SELECT id FROM clusters_cluster WHERE paused"
UNANSWERED = (
    "SELECT cluster_id FROM clusters_source"
    " WHERE name = 'version' AND outcome IN ('pending', 'unreachable')"
)


def sources_to_enqueue() -> list[int]:
    """Return the ids of the sources to send now, in order."""
    urgent, queued = [name for name, it in SOURCE_KINDS.items() if it.urgent], run(QUEUED, [])
    if (room := QUEUE_LIMIT - len(queued)) <= 0:
        return []
    running = run(RUNNING, [as_param(timezone.now())])
    lanes = Lanes((cluster, is_hung) for cluster, is_hung, *_ in queued + running)
    if (urgent_room := min(room, URGENT_PLACES - sum(row[-1] in urgent for row in queued))) > 0:
        rows = [row for name in urgent for row in _oldest_named(name, lanes, urgent_room)]
        lanes.admit(sorted(rows), urgent_room)
    if room := room - len(lanes.admitted):
        lanes.admit(_oldest_of_all(lanes, READ_FOR_EACH_PLACE * room), room)
    return lanes.admitted


class Lanes:
    """This counts the polls in each lane, so that clusters that hang can't take every thread."""

    def __init__(self, taken: Iterable[Lane]) -> None:
        self.taken = Counter(taken)
        self.unanswered = {cluster for (cluster,) in run(UNANSWERED, [])}
        self.admitted: list[int] = []

    def is_full(self, lane: Lane) -> bool:
        cluster, is_hung = lane
        return self.taken[lane] >= (1 if is_hung or cluster in self.unanswered else POLLS_AT_ONCE)

    def has_room(self) -> Condition:
        """Match the sources that `admit` would take. The rest could fill all that is read."""
        full = list(filter(self.is_full, self.taken))
        hung = ids_in([cluster for cluster, is_hung in full if is_hung])
        others = ids_in([cluster for cluster, is_hung in full if not is_hung])
        admitted = ids_in(self.admitted)
        return Condition(
            f"CASE WHEN outcome = 'unreachable' THEN cluster_id NOT IN ({hung.sql})"
            f" ELSE cluster_id NOT IN ({others.sql}) END AND id NOT IN ({admitted.sql})",
            [*hung.params, *others.params, *admitted.params],
        )

    def admit(self, rows: Iterable[Any], places: int) -> None:
        limit = len(self.admitted) + places
        for _, pk, cluster, is_hung in rows:
            if len(self.admitted) < limit and not self.is_full((cluster, is_hung)):
                self.taken[cluster, is_hung] += 1
                self.admitted.append(pk)


def _oldest_named(name: str, lanes: Lanes, limit: int) -> list[Any]:
    # Given `name = ...`, PostgreSQL would pass through the backlog of every other source.
    named = Condition(f"name BETWEEN %s AND %s AND cluster_id NOT IN ({UNANSWERED})", [name, name])
    return _first([named, lanes.has_room()], "name, due_at, id", limit)


def _oldest_of_all(lanes: Lanes, limit: int) -> list[Any]:
    # Without the `||`, SQLite would read the whole backlog by name, and then sort it.
    known = Condition(f"name || '' IN ({', '.join(['%s'] * len(SOURCE_KINDS))})", [*SOURCE_KINDS])
    return _first([lanes.has_room(), known], "due_at, id", limit)


def _first(conditions: list[Condition], order: str, limit: int) -> list[Any]:
    """Return the due time, id and lane of the first waiting sources that meet the conditions."""
    conditions = [Condition(f"cluster_id NOT IN ({PAUSED})", []), *conditions, is_waiting()]
    where = " AND ".join(each.sql for each in conditions)
    rows = f"SELECT due_at, id, {LANE} FROM clusters_source WHERE {where}"
    params = [value for each in conditions for value in each.params]
    return run(f"{rows} ORDER BY {order} LIMIT %s", [*params, limit])

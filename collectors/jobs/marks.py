"""This module reads and writes the marks, in `queued_at`, that say which jobs are in the queue.

This runs at every tick of beat. It is plain SQL because the ORM takes longer to build each query
than the database takes to answer it.
"""

from collections.abc import Collection, Sequence
from datetime import datetime
from itertools import compress
from typing import Any, NamedTuple

from django.db import connection
from django.utils import timezone

from collectors.jobs.job import Job
from collectors.storage.bulk import ids_in, run


class Condition(NamedTuple):
    sql: str
    params: Sequence[Any]


class Mark(NamedTuple):
    kind: type[Job]
    pk: int
    is_old: bool


def is_waiting() -> Condition:
    """Match the jobs that are due, and are neither queued nor running."""
    now = as_param(timezone.now())
    unheld = "(lease_until IS NULL OR lease_until < %s)"
    return Condition(f"due_at <= %s AND queued_at IS NULL AND {unheld}", [now, now])


def kinds_with_waiting_jobs(kinds: Sequence[type[Job]]) -> list[type[Job]]:
    waiting = is_waiting()
    tests = (f"EXISTS (SELECT 1 FROM {it._meta.db_table} WHERE {waiting.sql})" for it in kinds)
    [found] = run(f"SELECT {', '.join(tests)}", [*waiting.params] * len(kinds))
    return list(compress(kinds, found))


def read_marks(kinds: Sequence[type[Job]], old_before: datetime) -> list[Mark]:
    """Return every mark, oldest first."""
    marked = " UNION ALL ".join(
        f"SELECT {n} AS kind, id, queued_at FROM {kind._meta.db_table} WHERE queued_at IS NOT NULL"
        for n, kind in enumerate(kinds)
    )
    query = f"SELECT kind, id, queued_at < %s FROM ({marked}) AS marks ORDER BY queued_at, id"
    return [Mark(kinds[n], pk, is_old) for n, pk, is_old in run(query, [as_param(old_before)])]


def mark(kind: type[Job], ids: Collection[int]) -> set[int]:
    """Mark those of these jobs that are still waiting, and return their ids."""
    return _set_queued_at(kind, ids, is_waiting(), timezone.now())


def unmark(kind: type[Job], ids: Collection[int], marked_by: datetime) -> None:
    _set_queued_at(kind, ids, Condition("queued_at <= %s", [as_param(marked_by)]), None)


def as_param(time: datetime | None) -> Any:
    return connection.ops.adapt_datetimefield_value(time)


def _set_queued_at(
    kind: type[Job], ids: Collection[int], condition: Condition, time: datetime | None
) -> set[int]:
    """Change the rows that aren't locked, and leave the others for a later tick.

    A worker that stalls inside a transaction keeps its row locked. To wait for that one row would
    stop the polls of every cluster.
    """
    table, listed = kind._meta.db_table, ids_in(ids)
    lock = "FOR UPDATE SKIP LOCKED" if connection.vendor == "postgresql" else ""
    rows = f"SELECT id FROM {table} WHERE id IN ({listed.sql}) AND {condition.sql} {lock}"
    update = f"UPDATE {table} SET queued_at = %s WHERE id IN ({rows}) RETURNING id"
    return {pk for (pk,) in run(update, [as_param(time), *listed.params, *condition.params])}

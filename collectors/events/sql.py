"""This module holds the hand-written SQL that stores events, on SQLite and PostgreSQL.

Times are in microseconds.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from django.db import connection

from collectors.storage.bulk import Row, chunks, insert, one_of, overwriting, run, select

_SHARED_ROWS_LOCK = 0x57_4B_45_56

EVENT_COLUMNS = (
    *("cluster_id", "key", "first_seen", "last_seen", "count", "version", "object_key"),
    *("pattern_id", "message_id", "type", "reason", "kind", "namespace", "source", "node"),
    *("object", "name", "packed_details"),
)


def lock_shared_rows(*, to_delete: bool) -> None:
    """Keep the sweeper from deleting texts and patterns while a poll starts to refer to them."""
    if connection.vendor == "postgresql":
        function = "pg_advisory_xact_lock" if to_delete else "pg_advisory_xact_lock_shared"
        run(f"SELECT {function}(%s)", [_SHARED_ROWS_LOCK])


def intern(table: str, columns: Sequence[str], rows: Mapping[int, Row]) -> dict[int, int]:
    """Return the ids of these rows by digest, after adding those that are missing."""
    ids = dict(select("digest, id", f"{table} WHERE digest", rows.keys()))
    # Every writer inserts in the same order, so that two of them can't deadlock.
    missing = sorted(rows.keys() - ids.keys())
    new_rows = [(digest, *rows[digest]) for digest in missing]
    insert(table, ("digest", *columns), new_rows, "ON CONFLICT DO NOTHING")
    return ids | dict(select("digest, id", f"{table} WHERE digest", missing))


def stored_events(cluster: int, names: Collection[str]) -> list[Any]:
    columns = '"key", id, first_seen, "count", last_seen, version, type'
    return select(columns, f"events_event WHERE cluster_id = {cluster:d} AND name", names)


def put_events(new: Sequence[Row], changed: Sequence[Row]) -> None:
    insert("events_event", EVENT_COLUMNS, new)
    ending = overwriting(EVENT_COLUMNS, key=("name", "cluster_id", "key"))
    insert("events_event", EVENT_COLUMNS, changed, ending)


def move_first_seen(event: int, first_seen: int) -> None:
    run("UPDATE events_event SET first_seen = %s WHERE id = %s", [first_seen, event])


def observations_from(starts: Sequence[tuple[int, int]]) -> Iterator[Any]:
    """Yield the id, event and span of each observation from an (event, time) onwards."""
    for batch in chunks(starts):
        wanted = ", ".join(f"({event:d}, {start:d})" for event, start in batch)
        yield from run(
            f"WITH wanted (event, start) AS (VALUES {wanted}) "
            'SELECT id, event_id, since, "before", seen, total FROM wanted '
            "JOIN events_observation ON event_id = event AND seen >= start ORDER BY seen",
            [],
        )


def replace_observations(dropped: Collection[int], added: Sequence[Row]) -> None:
    _delete("events_observation", dropped)
    insert("events_observation", ("event_id", "since", "before", "seen", "total"), added)


def add_to_hours(cluster: int, changes: Mapping[tuple[int, str], int]) -> None:
    totals = insert(
        "events_hourtotal",
        ("hour", "cluster_id", "type", "occurrences"),
        [(hour, cluster, type, change) for (hour, type), change in changes.items() if change],
        "ON CONFLICT (hour, cluster_id, type) DO UPDATE SET "
        "occurrences = events_hourtotal.occurrences + excluded.occurrences "
        "RETURNING id, occurrences",
    )
    emptied = [pk for pk, occurrences in totals if not occurrences]
    _delete("events_hourtotal", emptied)


def widen_sightings(cluster: int, times: Mapping[int, tuple[int, int]]) -> None:
    least, greatest = ("MIN", "MAX") if connection.vendor == "sqlite" else ("LEAST", "GREATEST")
    insert(
        "events_sighting",
        ("pattern_id", "cluster_id", "first_seen", "last_seen"),
        [(pattern, cluster, *seen) for pattern, seen in times.items()],
        "ON CONFLICT (pattern_id, cluster_id) DO UPDATE SET "
        f"first_seen = {least}(events_sighting.first_seen, excluded.first_seen), "
        f"last_seen = {greatest}(events_sighting.last_seen, excluded.last_seen)",
    )


def _delete(table: str, ids: Collection[int]) -> None:
    if ids:
        test, parameters = one_of(ids, by_index=True)
        run(f"DELETE FROM {table} WHERE id {test}", parameters)

"""The hand-written SQL that stores events, for SQLite and PostgreSQL alike.

Building model instances made `bulk_create` about twenty times slower than these statements.
Times are in microseconds.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from django.db import connection

from collectors.bulk import chunks

Row = Sequence[Any]

_ROWS_AT_ONCE = 1000  # SQLite takes 32,766 parameters
_SHARED_ROWS_LOCK = 0x57_4B_45_56

EVENT_COLUMNS = (
    *("cluster_id", "key", "first_seen", "last_seen", "count", "version", "pattern_id"),
    *("message_id", "type", "reason", "kind", "namespace", "source", "node", "object", "name"),
    "packed_details",
)


def lock_shared_rows(*, to_delete: bool) -> None:
    """Texts and patterns belong to every cluster: keep the sweeper off those being referred to."""
    if connection.vendor == "postgresql":
        function = "pg_advisory_xact_lock" if to_delete else "pg_advisory_xact_lock_shared"
        _run(f"SELECT {function}(%s)", [_SHARED_ROWS_LOCK])


def intern(table: str, columns: Sequence[str], rows: Mapping[int, Row]) -> dict[int, int]:
    """The ids of these rows by digest, adding those that are missing."""
    ids = dict(_select(f"SELECT digest, id FROM {table} WHERE digest IN", rows))
    # In one order for every writer, so that two of them can't deadlock.
    missing = sorted(rows.keys() - ids.keys())
    new_rows = [(digest, *rows[digest]) for digest in missing]
    _insert(table, ("digest", *columns), new_rows, "ON CONFLICT DO NOTHING")
    ids.update(_select(f"SELECT digest, id FROM {table} WHERE digest IN", missing))
    return ids


def stored_events(cluster: int, keys: Collection[int]) -> Iterator[Any]:
    return _select(
        'SELECT "key", id, first_seen, "count", last_seen, version, type FROM events_event '
        f'WHERE cluster_id = {cluster:d} AND "key" IN',
        keys,
    )


def put_events(rows: Sequence[Row]) -> dict[int, int]:
    """Add or overwrite events, and give their ids by key."""
    changes = ", ".join(f'"{column}" = excluded."{column}"' for column in EVENT_COLUMNS[2:])
    ending = f'ON CONFLICT (cluster_id, "key") DO UPDATE SET {changes} RETURNING "key", id'
    return dict(_insert("events_event", EVENT_COLUMNS, rows, ending))


def move_first_seen(event: int, first_seen: int) -> None:
    _run("UPDATE events_event SET first_seen = %s WHERE id = %s", [first_seen, event])


def observations_from(starts: Sequence[tuple[int, int]]) -> Iterator[Any]:
    """For each (event, time), its observations from that time on: id, event, then the span."""
    for batch in chunks(starts, _ROWS_AT_ONCE):
        yield from _run(
            f"WITH wanted (event, start) AS (VALUES {_placeholders(batch)}) "
            'SELECT id, event_id, since, "before", seen, total FROM wanted '
            "JOIN events_observation ON event_id = event AND seen >= start ORDER BY seen",
            list(chain.from_iterable(batch)),
        )


def replace_observations(dropped: Collection[int], added: Sequence[Row]) -> None:
    list(_select("DELETE FROM events_observation WHERE id IN", dropped))
    _insert("events_observation", ("event_id", "since", "before", "seen", "total"), added)


def add_to_hours(cluster: int, changes: Mapping[tuple[int, str], int]) -> None:
    totals = _insert(
        "events_hourtotal",
        ("hour", "cluster_id", "type", "occurrences"),
        [(hour, cluster, type, change) for (hour, type), change in changes.items() if change],
        "ON CONFLICT (hour, cluster_id, type) DO UPDATE SET "
        "occurrences = events_hourtotal.occurrences + excluded.occurrences "
        "RETURNING id, occurrences",
    )
    emptied = [pk for pk, occurrences in totals if not occurrences]
    list(_select("DELETE FROM events_hourtotal WHERE id IN", emptied))


def widen_sightings(cluster: int, times: Mapping[int, tuple[int, int]]) -> None:
    least, greatest = ("MIN", "MAX") if connection.vendor == "sqlite" else ("LEAST", "GREATEST")
    _insert(
        "events_sighting",
        ("pattern_id", "cluster_id", "first_seen", "last_seen"),
        [(pattern, cluster, *seen) for pattern, seen in times.items()],
        "ON CONFLICT (pattern_id, cluster_id) DO UPDATE SET "
        f"first_seen = {least}(events_sighting.first_seen, excluded.first_seen), "
        f"last_seen = {greatest}(events_sighting.last_seen, excluded.last_seen)",
    )


def _insert(table: str, columns: Sequence[str], rows: Sequence[Row], ending: str = "") -> list[Any]:
    """Many rows to a statement: SQLite's text index writes a new segment at the end of each."""
    names = ", ".join(f'"{column}"' for column in columns)
    returned = []
    for batch in chunks(rows, _ROWS_AT_ONCE):
        statement = f"INSERT INTO {table} ({names}) VALUES {_placeholders(batch)} {ending}"
        returned += _run(statement, list(chain.from_iterable(batch)))
    return returned


def _select(statement: str, values: Iterable[int]) -> Iterator[Any]:
    for batch in chunks(list(values), _ROWS_AT_ONCE):
        yield from _run(f"{statement} {_placeholders([batch])}", batch)


def _placeholders(rows: Sequence[Row]) -> str:
    return ", ".join([f"({', '.join(['%s'] * len(rows[0]))})"] * len(rows))


def _run(statement: str, parameters: Sequence[Any]) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        return list(cursor.fetchall()) if cursor.description else []

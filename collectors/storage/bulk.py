"""These functions write and find many rows at once, on SQLite and PostgreSQL alike.

`bulk_create` and `__in` prepare every value by itself, which costs more than the database's work.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any, TypeVar

import msgspec
from django.db import connection, models
from django.db.models.expressions import RawSQL

from collectors.fields import MomentField, to_micros

T = TypeVar("T")
M = TypeVar("M", bound=models.Model)
Row = Sequence[Any]

# SQLite is slow to pick more than this many columns out of JSON.
_NARROW = 5
# SQLite takes no more in one statement, unless it was built to.
_MOST_PARAMETERS = 32_766


def chunks(values: Sequence[T], size: int = 500) -> Iterator[Sequence[T]]:
    return (values[start : start + size] for start in range(0, len(values), size))


def save(model: type[M], rows: Iterable[M], unique: Sequence[str] = ("id",)) -> None:
    """Add these rows, or overwrite those with the same `unique` fields.

    If two rows share a key, the last one wins. The columns may be text, numbers, booleans and
    `MomentField`s. Automatic keys are not read back.
    """
    key = [each.attname for each in model._meta.concrete_fields if each.name in unique]
    key_of = attrgetter(*key)
    columns, table = _table(model, {key_of(row): row for row in rows}.values())
    insert(model._meta.db_table, columns, table, overwriting(columns, key))


def add(model: type[M], rows: Iterable[M]) -> None:
    """Add these rows, in order. Their columns are limited as those of `save` are."""
    insert(model._meta.db_table, *_table(model, rows))


def _table(model: type[M], rows: Iterable[M]) -> tuple[list[str], list[list[Any]]]:
    fields = [each for each in model._meta.concrete_fields if each is not model._meta.auto_field]
    columns = [each.attname for each in fields]
    table = list(map(list, map(attrgetter(*columns), rows)))
    times = [index for index, each in enumerate(fields) if isinstance(each, MomentField)]
    for values in table:
        for index in times:
            values[index] = values[index] and to_micros(values[index])
    return columns, table


def insert(table: str, columns: Sequence[str], rows: Sequence[Row], ending: str = "") -> list[Any]:
    """Insert rows in the way that is quickest on this database, and return what `ending` asks."""
    if not rows:
        return []
    names = _quoted(columns)
    # With OR FAIL, SQLite keeps no journal for the one statement. The transaction's is enough.
    or_fail = " OR FAIL" if connection.vendor == "sqlite" and connection.in_atomic_block else ""
    start = f"INSERT{or_fail} INTO {table} ({names})"
    if connection.vendor == "postgresql":
        records = _json([dict(zip(columns, row, strict=True)) for row in rows])
        source = f"SELECT {names} FROM json_populate_recordset(NULL::{table}, %s)"
        return run(f"{start} {source} {ending}", [records])
    if len(columns) <= _NARROW:
        # One statement is best, as the text index is written to disk after each.
        picked = ", ".join(f"json_extract(value, '$[{n}]')" for n in range(len(columns)))
        return run(f"{start} SELECT {picked} FROM json_each(%s) WHERE true {ending}", [_json(rows)])
    returned, values = [], f"({', '.join('?' * len(columns))})"
    connection.ensure_connection()
    # This bypasses Django's cursor, which would rewrite every placeholder each time.
    with connection.wrap_database_errors:
        for batch in _in_set_sizes(rows):
            statement = f"{start} VALUES {', '.join([values] * len(batch))} {ending}"
            returned += connection.connection.execute(statement, list(chain.from_iterable(batch)))
    return returned


def _in_set_sizes(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """Yield batches of only a few sizes, so that each statement is compiled once.

    `executemany` is slower, as it waits for Python's other threads after each row.
    """
    done = 0
    for size in (1024, 128, 16, 4, 1):
        while len(rows) - done >= size and size * len(rows[0]) <= _MOST_PARAMETERS:
            yield rows[done : done + size]
            done += size


def overwriting(columns: Sequence[str], key: Sequence[str]) -> str:
    """Return the ending for an `insert` that replaces the rows with the same key."""
    changes = (f'"{column}" = excluded."{column}"' for column in columns if column not in key)
    return f"ON CONFLICT ({_quoted(key)}) DO UPDATE SET {', '.join(changes)}"


def one_of(values: Collection[int] | Collection[str], *, by_index: bool) -> tuple[str, list[Any]]:
    """Return the SQL that tests a column for any number of values, and its one parameter.

    `by_index` means the same as for `ids_in`. The values go as JSON, as psycopg is slow to pass a
    list.
    """
    if not values:
        return "IN (NULL)", []
    if connection.vendor == "postgresql":
        cast = "text" if isinstance(next(iter(values)), str) else "bigint"
        listed = f"(SELECT json_array_elements_text(%s)::{cast})"
        return f"= ANY(ARRAY{listed})" if by_index else f"IN {listed}", [_json(list(values))]
    return "IN (SELECT value FROM json_each(%s))", [_json(list(values))]


def ids_in(ids: Collection[int], *, by_index: bool = False) -> RawSQL:
    """Return the right side of an `__in` filter, as one parameter however many ids there are.

    With `by_index`, PostgreSQL can't see how many there are, and so looks each up in an index.
    Without it, PostgreSQL may test many rows against a hash of the ids.
    """
    if connection.vendor == "postgresql":
        array = "(SELECT %s::bigint[])" if by_index else "%s::bigint[]"
        return RawSQL(f"SELECT unnest({array})", [f"{{{','.join(map(str, ids))}}}"])
    return RawSQL("SELECT value FROM json_each(%s)", [_json(list(ids))])


def select(columns: str, source: str, values: Collection[int] | Collection[str]) -> list[Any]:
    """Return rows as lists. `source` is the SQL from after FROM up to the column to be tested.

    They are fetched as one JSON value, as SQLite waits for Python's other threads after each row.
    """
    if not values:
        return []
    is_sqlite, (test, parameters) = connection.vendor == "sqlite", one_of(values, by_index=True)
    rows = (
        "json_group_array(json_array({}))" if is_sqlite else "json_agg(json_build_array({}))::text"
    )
    [(found,)] = run(f"SELECT {rows.format(columns)} FROM {source} {test}", parameters)
    return msgspec.json.decode(found or "[]", type=list[Any])


def run(statement: str, parameters: Sequence[Any]) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        return list(cursor.fetchall()) if cursor.description else []


def _quoted(columns: Sequence[str]) -> str:
    return ", ".join(f'"{column}"' for column in columns)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()

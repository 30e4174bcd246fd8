"""Writing and finding many rows at once, for SQLite and PostgreSQL alike.

`bulk_create` and `__in` prepare every value by itself, which costs more than the database's work.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any, TypeVar

import msgspec
from django.db import connection, models

from collectors.fields import MomentField, to_micros

T = TypeVar("T")
M = TypeVar("M", bound=models.Model)
Row = Sequence[Any]


def chunks(values: Sequence[T], size: int = 500) -> Iterator[Sequence[T]]:
    return (values[start : start + size] for start in range(0, len(values), size))


def save(model: type[M], rows: Iterable[M], unique: Sequence[str] = ("id",)) -> None:
    """Add these rows, or overwrite those with the same `unique` fields. Of twins, the last stands.

    For columns of text, numbers, booleans and `MomentField`s. Automatic keys are not read back.
    """
    fields = [each for each in model._meta.concrete_fields if each is not model._meta.auto_field]
    columns = [each.attname for each in fields]
    key = [each.attname for each in fields if each.name in unique]
    key_of, values_of = attrgetter(*key), attrgetter(*columns)
    table = list({key_of(row): list(values_of(row)) for row in rows}.values())
    times = [index for index, each in enumerate(fields) if isinstance(each, MomentField)]
    for values in table:
        for index in times:
            values[index] = values[index] and to_micros(values[index])
    insert(model._meta.db_table, columns, table, overwriting(columns, key))


def insert(table: str, columns: Sequence[str], rows: Sequence[Row], ending: str = "") -> list[Any]:
    """In the way that is quickest for each database. Gives what the `ending` returns."""
    if not rows:
        return []
    names = _quoted(columns)
    start = f"INSERT INTO {table} ({names})"
    if connection.vendor == "postgresql":
        records = _json([dict(zip(columns, row, strict=True)) for row in rows])
        source = f"SELECT {names} FROM json_populate_recordset(NULL::{table}, %s)"
        return run(f"{start} {source} {ending}", [records])
    values = f"({', '.join(['%s'] * len(columns))})"
    if "RETURNING" not in ending:
        with connection.cursor() as cursor:
            cursor.executemany(f"{start} VALUES {values} {ending}", rows)
        return []
    returned = []
    for batch in chunks(rows, 1000):  # SQLite takes 32,766 parameters
        statement = f"{start} VALUES {', '.join([values] * len(batch))} {ending}"
        returned += run(statement, list(chain.from_iterable(batch)))
    return returned


def overwriting(columns: Sequence[str], key: Sequence[str]) -> str:
    """The ending for an `insert` that replaces the rows with the same key."""
    changes = (f'"{column}" = excluded."{column}"' for column in columns if column not in key)
    return f"ON CONFLICT ({_quoted(key)}) DO UPDATE SET {', '.join(changes)}"


def one_of(
    values: Collection[int] | Collection[str], *, by_index: bool = True
) -> tuple[str, list[Any]]:
    """What follows a column to test it for any number of values, and its one parameter.

    Not seeing the list, PostgreSQL takes it to be short and uses the column's index. Without
    `by_index` it sees it, and can test many rows against a hash of it, if the types are the same.
    """
    if not values:
        return "IN (NULL)", []
    if connection.vendor == "postgresql":
        cast = "text" if isinstance(next(iter(values)), str) else "bigint"
        array = f"(SELECT %s::{cast}[])" if by_index else "%s"
        return f"= ANY({array}::{cast}[])", [list(values)]
    return "IN (SELECT value FROM json_each(%s))", [_json(list(values))]


def run(statement: str, parameters: Sequence[Any]) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        return list(cursor.fetchall()) if cursor.description else []


def _quoted(columns: Sequence[str]) -> str:
    return ", ".join(f'"{column}"' for column in columns)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()

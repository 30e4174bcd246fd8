"""Writing many rows at once, for SQLite and PostgreSQL alike.

`bulk_create` compiles an expression for every value, which costs more than the database's work.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any, TypeVar

from django.db import connection, models

from collectors.fields import MomentField, to_micros

T = TypeVar("T")
M = TypeVar("M", bound=models.Model)
Row = Sequence[Any]

ROWS_AT_ONCE = 1000  # SQLite takes 32,766 parameters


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


def insert(table: str, columns: Sequence[str], rows: Sequence[Row], ending: str = "") -> None:
    if connection.vendor == "postgresql":
        insert_together(table, columns, rows, ending)
    elif rows:  # SQLite takes longer to compile a statement of many rows than to repeat one
        with connection.cursor() as cursor:
            cursor.executemany(_statement(table, columns, rows[:1], ending), rows)


def insert_together(
    table: str, columns: Sequence[str], rows: Sequence[Row], ending: str
) -> list[Any]:
    """Many rows to a statement, whose `ending` may return something."""
    returned = []
    for batch in chunks(rows, ROWS_AT_ONCE):
        values = list(chain.from_iterable(batch))
        returned += run(_statement(table, columns, batch, ending), values)
    return returned


def overwriting(columns: Sequence[str], key: Sequence[str]) -> str:
    """The ending for an `insert` that replaces the rows with the same key."""
    changes = (f'"{column}" = excluded."{column}"' for column in columns if column not in key)
    return f"ON CONFLICT ({_quoted(key)}) DO UPDATE SET {', '.join(changes)}"


def placeholders(rows: Sequence[Row]) -> str:
    return ", ".join([f"({', '.join(['%s'] * len(rows[0]))})"] * len(rows))


def run(statement: str, parameters: Sequence[Any]) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        return list(cursor.fetchall()) if cursor.description else []


def _statement(table: str, columns: Sequence[str], rows: Sequence[Row], ending: str) -> str:
    return f"INSERT INTO {table} ({_quoted(columns)}) VALUES {placeholders(rows)} {ending}"


def _quoted(columns: Sequence[str]) -> str:
    return ", ".join(f'"{column}"' for column in columns)

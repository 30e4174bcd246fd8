"""Writing many rows at once, for SQLite and PostgreSQL alike.

`bulk_create` compiles an expression for every value, which costs more than the database's work.
"""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import TypeVar

from django.db import connection, models

from collectors.fields import MomentField, to_micros

T = TypeVar("T")
M = TypeVar("M", bound=models.Model)


def chunks(values: Sequence[T], size: int = 500) -> Iterator[Sequence[T]]:
    return (values[start : start + size] for start in range(0, len(values), size))


def save(model: type[M], rows: Sequence[M], unique: Sequence[str] = ("id",)) -> None:
    """Add these rows, or overwrite those with the same `unique` fields.

    For columns of text, numbers, booleans and `MomentField`s. Automatic keys are not read back.
    """
    if not rows:
        return
    quote = connection.ops.quote_name
    fields = [each for each in model._meta.concrete_fields if each is not model._meta.auto_field]
    columns = {each.name: quote(each.attname) for each in fields}
    changes = [f"{each} = excluded.{each}" for name, each in columns.items() if name not in unique]
    statement = (
        f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(columns.values())}) "
        f"VALUES ({', '.join(['%s'] * len(fields))}) "
        f"ON CONFLICT ({', '.join(columns[name] for name in unique)}) "
        f"DO UPDATE SET {', '.join(changes)}"
    )
    values_of = attrgetter(*(each.attname for each in fields))
    times = [index for index, each in enumerate(fields) if isinstance(each, MomentField)]
    table = [list(values_of(row)) for row in rows]
    for values in table:
        for index in times:
            values[index] = values[index] and to_micros(values[index])
    with connection.cursor() as cursor:
        cursor.executemany(statement, table)

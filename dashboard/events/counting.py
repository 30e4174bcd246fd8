"""Reading up to a million events in one query, without paying Python's price for each row."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
from django.db import connection
from django.db.models import Aggregate, BigIntegerField, ExpressionWrapper, F, TextField
from django.db.models.expressions import Combinable

_SHORT_RUNS = {"temp_store": "FILE", "cache_size": -2000, "threads": 2}


class Listed(Aggregate):
    """A group's values as a list, in any order. They travel as one piece of JSON."""

    function = "json_group_array"
    output_field = TextField()
    empty_result_set_value: Any = ()

    def as_postgresql(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        sql, parameters = self.as_sql(compiler, connection, function="json_agg")
        return f"({sql})::text", parameters

    def convert_value(self, value: str | None, *_: Any) -> Any:
        return msgspec.json.decode(value or "[]")


def micros(column: str) -> Combinable:
    """A time as it is stored, for arithmetic, or to spare making a datetime of it."""
    return ExpressionWrapper(F(column), BigIntegerField())


@contextmanager
def sorting_in_short_runs() -> Iterator[None]:
    """SQLite groups rows by sorting them: all in memory, as it is set up for writing.

    Runs that fit the processor's cache, merged through a temporary file, take about 40% less time.
    """
    if connection.vendor != "sqlite" or connection.in_atomic_block:  # which forbids the change
        yield
        return
    connection.ensure_connection()
    execute = connection.connection.execute
    before = {name: execute(f"PRAGMA {name}").fetchone()[0] for name in _SHORT_RUNS}
    try:
        for name, value in _SHORT_RUNS.items():
            execute(f"PRAGMA {name}={value}")
        yield
    finally:
        for name, value in before.items():
            execute(f"PRAGMA {name}={value}")

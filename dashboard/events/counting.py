"""These query expressions count a million events without making a Python object of each row."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
from django.db import connection
from django.db.models import Aggregate, TextField

_SHORT_RUNS = {"temp_store": "FILE", "cache_size": -2000, "threads": 2}


class Listed(Aggregate):
    """This gathers a group's values into a list, in any order, as one piece of JSON."""

    function = "json_group_array"
    output_field = TextField()
    empty_result_set_value: Any = ()

    def as_postgresql(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        sql, parameters = self.as_sql(compiler, connection, function="json_agg")
        return f"({sql})::text", parameters

    def convert_value(self, value: str | None, *_: Any) -> Any:
        return msgspec.json.decode(value or "[]")


@contextmanager
def sorting_in_short_runs() -> Iterator[None]:
    """Make SQLite sort in short runs while it groups rows, and not all at once in memory.

    Runs that fit the processor's cache, merged through a temporary file, are quicker.
    """
    # SQLite refuses the change inside a transaction.
    if connection.vendor != "sqlite" or connection.in_atomic_block:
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

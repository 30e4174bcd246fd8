"""These functions share the database among a process's dozens of polling threads.

PostgreSQL allows 100 connections by default, so they share a few, and give theirs back while they
wait for a cluster. SQLite has one writer at a time, so a long job pauses for the others.
"""

import time
from typing import Any

from django.db import connection

POOL = {"min_size": 1, "max_size": 10, "timeout": 30, "reconnect_timeout": 30}


def share_connections() -> None:
    """Pool the connections. Call it before starting threads; the web server's keep one each."""
    if connection.vendor == "postgresql":
        connection.close()
        # The pool's own health checks wait longer after each dead connection: see `reconnect`.
        connection.settings_dict.update(CONN_MAX_AGE=0, CONN_HEALTH_CHECKS=False)
        connection.settings_dict["OPTIONS"]["pool"] = POOL


def enlarge_cache() -> None:
    """Let new SQLite connections cache 64 MiB. That helps pages, which reread the same rows."""
    if connection.vendor == "sqlite":
        connection.settings_dict["OPTIONS"]["init_command"] += "; PRAGMA cache_size=-65536"


def release_connection() -> None:
    """Give the connection back before a long wait. The next query takes one again."""
    if _pool() and not connection.in_atomic_block:
        connection.close()


def reconnect() -> None:
    """Drop the connections after a failure, as a restart of the server breaks idle ones too."""
    connection.close()
    if pool := _pool():
        pool.check()


def bytes_in_use() -> int:
    """Return the size of the data. SQLite reuses freed pages, but its file doesn't shrink."""
    statements = {
        "sqlite": "SELECT (page_count - freelist_count) * page_size "
        "FROM pragma_page_count(), pragma_freelist_count(), pragma_page_size()",
        "postgresql": "SELECT pg_database_size(current_database())",
    }
    with connection.cursor() as cursor:
        cursor.execute(statements[connection.vendor])
        return int(cursor.fetchone()[0])


class Pause:
    """A pause lets other writers in between a long job's transactions.

    SQLite has no queue for its lock. A waiting writer tries again every 0.1 s, so it needs a gap.
    """

    def __init__(self) -> None:
        self.last = time.monotonic()

    def if_due(self) -> None:
        if connection.vendor == "sqlite" and time.monotonic() - self.last > 1.5:
            time.sleep(0.11)
            self.last = time.monotonic()


def _pool() -> Any:
    return getattr(connection, "pool", None)

"""These settings choose the database: SQLite in the data folder, unless DATABASE_URL is set."""

from typing import Any

from dashboard.config import datafolder, environment
from dashboard.config.environment import env

_SQLITE = "django.db.backends.sqlite3"
_SQLITE_OPTIONS = {
    # A deferred transaction that turns into a write fails at once, instead of waiting.
    "transaction_mode": "IMMEDIATE",
    "timeout": 60,
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
    "PRAGMA journal_size_limit=67108864; PRAGMA wal_autocheckpoint=10000;"
    # A connection may cache 32 MiB, and a process's connections about 96 MiB together.
    "PRAGMA cache_size=-32768; PRAGMA soft_heap_limit=100000000;"
    # Without this, a statement of many rows writes its own journal to a temporary file.
    "PRAGMA temp_store=MEMORY",
}
# Without these, a server that vanishes in a failover holds threads for many minutes.
_POSTGRES_TIMEOUTS = {"connect_timeout": 5, "keepalives_idle": 30, "tcp_user_timeout": 30_000}


def _database() -> dict[str, Any]:
    database: dict[str, Any] = {
        "ENGINE": _SQLITE,
        "NAME": datafolder.path() / "watchkeeper.sqlite3",
    }
    if url := environment.database_url():
        database = env.db_url_config(url)
    options: dict[str, Any] = _SQLITE_OPTIONS
    if database["ENGINE"] != _SQLITE:
        options = {**_POSTGRES_TIMEOUTS, **database.get("OPTIONS", {})}
    return {**database, "OPTIONS": options, "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}


DATABASES = {"default": _database()}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

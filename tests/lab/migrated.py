"""Empty databases with every table. A copy of one saves a test seconds of migrating."""

import os
import shutil
import subprocess
import sys
from contextlib import closing
from functools import cache
from hashlib import sha256
from pathlib import Path

from tests.lab.postgres import Postgres
from tests.lab.programs import installed

ROOT = Path(__file__).resolve().parents[2]
FILE_NAME = "watchkeeper.sqlite3"
# The databases are made again when any of these changes.
INPUTS = (
    "collectors/**/migrations/*.py",
    "collectors/fields.py",
    "dashboard/**/migrations/*.py",
    "dashboard/settings/*.py",
    "uv.lock",
)


def copy_migrated_database(target):
    shutil.copyfile(migrated_database(), target)


def load_migrated_database(server, url):
    """Give an empty PostgreSQL database every table."""
    restore = [server.bin / "psql", "-q1", "-v", "ON_ERROR_STOP=1", "-f", migrated_dump(), url]
    subprocess.run(restore, stdout=subprocess.DEVNULL, check=True)


def migrated_database():
    return installed(f"database-{_digest()}", _migrate) / FILE_NAME


def migrated_dump():
    return installed(f"postgresql-dump-{_digest()}", _migrate_and_dump) / "dump.sql"


@cache
def _digest():
    files = sorted(file for pattern in INPUTS for file in ROOT.glob(pattern))
    return sha256(b"".join(it.name.encode() + it.read_bytes() for it in files)).hexdigest()[:16]


def _migrate_and_dump(folder):
    with closing(Postgres()) as server:
        _migrate(folder, server.url)
        subprocess.run([server.bin / "pg_dump", "-f", folder / "dump.sql", server.url], check=True)


def _migrate(folder, url=""):
    # The last connection to close moves the write-ahead log into the database's own file.
    script = (
        "import django; django.setup();"
        "from django.core.management import call_command; call_command('migrate', verbosity=0);"
        "from django.db import connection; connection.close()"
    )
    folder.mkdir()
    environment = {
        **os.environ,
        "DJANGO_SETTINGS_MODULE": "dashboard.settings",
        "WATCHKEEPER_DATA": str(folder),
        "DATABASE_URL": url,
    }
    subprocess.run([sys.executable, "-c", script], env=environment, cwd=ROOT, check=True)

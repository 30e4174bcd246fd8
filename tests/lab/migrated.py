"""An empty SQLite database with every table. A copy saves a test seconds of migrating."""

import os
import shutil
import subprocess
import sys
from functools import cache
from hashlib import sha256
from pathlib import Path

from tests.lab.programs import installed

ROOT = Path(__file__).resolve().parents[2]
FILE_NAME = "watchkeeper.sqlite3"
# The database is made again when any of these changes.
INPUTS = (
    "collectors/**/migrations/*.py",
    "collectors/fields.py",
    "dashboard/**/migrations/*.py",
    "dashboard/settings/*.py",
    "uv.lock",
)


def copy_migrated_database(target):
    shutil.copyfile(migrated_database(), target)


@cache
def migrated_database():
    files = sorted(file for pattern in INPUTS for file in ROOT.glob(pattern))
    digest = sha256(b"".join(file.name.encode() + file.read_bytes() for file in files))
    return installed(f"database-{digest.hexdigest()[:16]}", _migrate) / FILE_NAME


def _migrate(folder):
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
        "DATABASE_URL": "",
    }
    subprocess.run([sys.executable, "-c", script], env=environment, cwd=ROOT, check=True)

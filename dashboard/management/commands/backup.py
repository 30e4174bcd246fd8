"""`watchkeeper backup` copies the SQLite database and the keys to a new data folder."""

import shutil
import sqlite3
import tempfile
from argparse import ArgumentParser
from contextlib import closing
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import connection


class Command(BaseCommand):
    """This is not a DataCommand, as a backup made before an upgrade must not migrate first."""

    help = "Copy the SQLite database and the keys to a new data folder. Safe while serving."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="to restore it, use it as WATCHKEEPER_DATA")

    def handle(self, *args: Any, folder: Path, **options: Any) -> None:
        if connection.vendor != "sqlite":
            raise CommandError("This copies SQLite. Back PostgreSQL up with pg_dump.")
        database = Path(connection.settings_dict["NAME"])
        if not database.exists():
            raise CommandError(f"There is no database at {database}. Check WATCHKEEPER_DATA.")
        if folder.exists():
            raise CommandError(f"{folder} already exists. Name a new folder.")
        try:
            _copy(database, folder)
        except (OSError, sqlite3.Error) as error:
            raise CommandError(f"No backup was made: {error}") from None
        self.stdout.write(f"Backed up to {folder}.")
        if settings.ENCRYPTION_KEYS:
            self.stdout.write("It lacks WATCHKEEPER_ENCRYPTION_KEYS: keep a copy of those too.")


def _copy(database: Path, folder: Path) -> None:
    """Fill a private temporary folder, and give it its name once it is complete."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir(mode=0o700)
        with (
            closing(sqlite3.connect(database, timeout=60)) as source,
            closing(sqlite3.connect(draft / "watchkeeper.sqlite3")) as copy,
        ):
            source.backup(copy)
        for key in settings.DATA_DIR.glob("*.key"):
            shutil.copy(key, draft)
        draft.rename(folder)

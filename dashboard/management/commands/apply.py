"""`watchkeeper apply` makes the clusters and notifications match a fleet file."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from collectors.fleet.file import FleetFileError, apply_file
from dashboard.config.terminal import printable
from dashboard.management.base import DataCommand, one_at_a_time


class Command(DataCommand):
    help = "Make the clusters and notifications match a fleet file, all or nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument(
            "--prune",
            action="store_true",
            help="pause the clusters, and remove the rules, that the file no longer has",
        )
        parser.add_argument("--dry-run", action="store_true", help="only print the changes")

    def handle(self, *args: Any, file: Path, prune: bool, dry_run: bool, **options: Any) -> None:
        try:
            with one_at_a_time():
                changes = apply_file(file, prune=prune, dry_run=dry_run)
        except FleetFileError as error:
            mistakes = "\n".join(map(printable, error.messages))
            raise CommandError(f"Nothing was applied.\n{mistakes}") from None
        for change in changes:
            self.stdout.write(printable(change))
        if not changes:
            self.stdout.write("Nothing to do: all is as the file says.")
        elif dry_run:
            self.stdout.write("This was a dry run, so nothing was applied.")

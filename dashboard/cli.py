"""This is the `watchkeeper` command, which is the same as `python manage.py`."""

import io
import os
import sys

from django.core.management import execute_from_command_line

from dashboard.config import datafolder

_COMMANDS_WITHOUT_DATA = {"lint", "help", "--help", "-h", "version", "--version"}


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "dashboard.settings")
    # A character that the terminal's encoding lacks is printed as an escape.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if sys.argv[1:] and sys.argv[1] not in _COMMANDS_WITHOUT_DATA:
        try:
            datafolder.create()
        except OSError as error:
            sys.exit(f"The data folder can't be written ({error}). Set WATCHKEEPER_DATA.")
    try:
        execute_from_command_line()
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python flushes once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)

"""This module makes text from clusters and files safe to print or log."""

import logging


def printable(text: str) -> str:
    """Spell out escape sequences and line breaks, so that they can't redraw or forge a line."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


class LogFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))

"""Text from clusters and files, made safe to print."""

import logging


def printable(text: str) -> str:
    """Escape sequences and line breaks are spelt out, so they can't redraw or forge a line."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


class LogFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))

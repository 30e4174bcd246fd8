"""This holds a message's draft, and makes text from clusters safe to put in it.

A cluster's text never starts a line, and a link is always a line of its own.
"""

import re
from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from django.conf import settings
from django.utils.http import urlencode

LONGEST = 500

# Each of these would mention someone, or make a tag, a link or an encoded mail header.
_DEFUSED = [
    (re.compile(r"(?<![A-Za-z0-9])@|@(?=everyone|here|channel|all|room)", re.I), "@\u200b"),
    (re.compile(r"<(?![\d\s=])([^<>]*)>"), "\u2039\\1\u203a"),
    (re.compile(r"<(?![\d\s=])"), "\u2039"),
    (re.compile(r"\](?=\()"), "] "),
    (re.compile(r"=(?=\?)"), "=\u200b"),
]


class Level(StrEnum):
    """These are Apprise's types of message, which choose a colour or a priority."""

    FAILURE = "failure"
    WARNING = "warning"
    INFO = "info"
    SUCCESS = "success"


class Draft(NamedTuple):
    title: str
    body: str
    level: Level = Level.INFO

    @classmethod
    def of(cls, title: str, paragraphs: Iterable[Iterable[str]], level: Level) -> "Draft":
        """Join lines into paragraphs, and those into a body. Empty ones are left out."""
        joined = ("\n".join(filter(None, lines)) for lines in paragraphs)
        return cls(title, "\n\n".join(filter(None, joined)), level)


def plain(text: str, longest: int = LONGEST) -> str:
    """Return a cluster's text as one short line that no chat or mail program acts on."""
    shown = "".join(it for it in text[: 4 * longest] if it.isprintable() or it.isspace())
    line = " ".join(shown.split())
    line = line if len(line) <= longest else f"{line[: longest - 1]}…"
    for pattern, replacement in _DEFUSED:
        line = pattern.sub(replacement, line)
    return line


def link(path: str, **query: Any) -> str:
    """Return a page's address. Without WATCHKEEPER_URL, that is only its path."""
    origin = f"{settings.URL.scheme}://{settings.URL.netloc}" if settings.URL else ""
    given = urlencode({name: it for name, it in query.items() if it}, doseq=True)
    return origin + path + f"?{given}" * bool(given)


def moment(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"

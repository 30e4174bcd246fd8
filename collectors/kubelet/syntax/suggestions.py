"""These functions suggest what to write in place of a wrong word, size or duration."""

import difflib
import re
from collections.abc import Iterable

from collectors.kubelet.syntax.formatting import listed

LABEL_FIX = "Write up to 63 letters, digits, dots, dashes and underscores."

_SIZE = re.compile(r"\s*(\d+(?:\.\d+)?)\s*([kmgt])(?:i?b|i)?\s*", re.IGNORECASE)
_SPAN = re.compile(
    r"\s*(\d{1,6})\s*(d|days?|h|hours?|m|mins?|minutes?|s|secs?|seconds?)?\s*", re.IGNORECASE
)


def closest(word: str, known: Iterable[str]) -> str | None:
    """Return the known word that was probably meant, ignoring case, hyphens and underscores."""
    by_spelling = {_spelling(name): name for name in known}
    matches = difflib.get_close_matches(_spelling(word[:100]), by_spelling, n=1, cutoff=0.78)
    return by_spelling[matches[0]] if matches else None


def choose_from(word: str, known: Iterable[str]) -> str:
    known = list(known)
    meant = closest(word, known)
    if meant:
        return f"Did you mean {meant}?"
    return f"Write {listed(known)}." if known else "Remove it."


def quantity_fix(value: object, otherwise: str = "Write an amount such as 500Mi or 2Gi.") -> str:
    if match := _SIZE.fullmatch(str(value)[:50]):
        return f"Write {match[1]}{match[2].upper()}i."
    return otherwise


def duration_fix(value: object) -> str:
    if match := _SPAN.fullmatch(str(value)[:50]):
        count, unit = int(match[1]), (match[2] or "s")[0].lower()
        return f"Write {count * 24}h." if unit == "d" else f"Write {count}{unit}."
    return "Write a number with ms, s, m or h, such as 90s or 1h30m."


def _spelling(word: str) -> str:
    return re.sub(r"[-_ ]", "", word).lower()

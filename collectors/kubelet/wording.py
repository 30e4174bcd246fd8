"""Values and suggestions as findings word them."""

import difflib
import json
import re
from collections.abc import Iterable

_SIZE = re.compile(r"\s*(\d+(?:\.\d+)?)\s*([kmgt])(?:i?b|i)?\s*", re.IGNORECASE)
_SPAN = re.compile(
    r"\s*(\d{1,6})\s*(d|days?|h|hours?|m|mins?|minutes?|s|secs?|seconds?)?\s*", re.IGNORECASE
)


def shown(value: object, limit: int = 80) -> str:
    """A value as JSON, so that `"5"` and `5` differ."""
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def bare(value: object) -> str:
    """A value as it would be typed in YAML, in full."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {bare(value[key])}" for key in sorted(value)) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(bare, value))}]"
    return value if isinstance(value, str) and value else json.dumps(value)


def listed(words: Iterable[str], conjunction: str = "or") -> str:
    *others, last = words
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def closest(word: str, known: Iterable[str]) -> str | None:
    """The known word that was probably meant, whatever its case, hyphens and underscores."""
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

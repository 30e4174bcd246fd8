"""These functions write values and lists for the text of a finding."""

import json
from collections.abc import Iterable


def as_json(value: object, limit: int = 80) -> str:
    """Write a value as JSON, so that `"5"` and `5` differ, and cut it short if it is long."""
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def as_yaml(value: object) -> str:
    """Write a value in full, as it would be typed in YAML."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {as_yaml(value[key])}" for key in sorted(value)) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(as_yaml, value))}]"
    return value if isinstance(value, str) and value else json.dumps(value)


def listed(words: Iterable[str], conjunction: str = "or") -> str:
    *others, last = words
    return f"{', '.join(others)} {conjunction} {last}" if others else last

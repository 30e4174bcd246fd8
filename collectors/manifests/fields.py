"""These functions write the path of a field, and find the values that a pattern of paths names."""

import re
from collections.abc import Container, Iterator
from functools import cache
from typing import Any

import msgspec

# A path holds keys and list positions from the object's root. A key may itself contain dots.
FieldPath = tuple[str | int, ...]

EACH = "[]"


def dotted(path: FieldPath) -> str:
    """Write a path as in `spec.kubeletConfig.reservedMemory[0].limits`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")


@cache
def steps_of(pattern: str) -> tuple[str, ...]:
    """Split a pattern such as `spec.rules[].host`, in which `[]` stands for each item of a list."""
    return tuple(filter(None, pattern.replace(EACH, f".{EACH}").split(".")))


def find(value: Any, pattern: str) -> list[tuple[FieldPath, Any]]:
    """Return the path and the value of each field that matches the pattern and isn't null."""
    found: list[tuple[FieldPath, Any]] = [((), value)]
    for step in steps_of(pattern):
        if not found:
            break
        found = [((*path, key), child) for path, it in found for key, child in _children(it, step)]
    return found


def value_at(value: Any, path: FieldPath) -> Any:
    """Return the value of a field, or None if there is none."""
    for step in path:
        if isinstance(value, list) and isinstance(step, int):
            value = value[step] if step < len(value) else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def search(
    value: Any, words: re.Pattern[bytes], path: FieldPath = (), skip: Container[FieldPath] = ()
) -> Iterator[tuple[FieldPath, Any]]:
    """Yield the path and the value of each field, at any depth, that has the words as JSON.

    Most objects have them nowhere, and one search of their JSON is far quicker than a walk.
    """
    if isinstance(value, dict | list) and words.search(msgspec.json.encode(value)):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            if (*path, step) not in skip and words.search(msgspec.json.encode((step, child))):
                yield (*path, step), child
                yield from search(child, words, (*path, step), skip)


def overlap(one: FieldPath, other: FieldPath) -> bool:
    """Say whether two fields are the same, or one lies inside the other."""
    return one[: len(other)] == other[: len(one)]


def _children(value: Any, step: str) -> list[tuple[str | int, Any]]:
    if step == EACH:
        return list(enumerate(value)) if isinstance(value, list) else []
    return [(step, value[step])] if isinstance(value, dict) and value.get(step) is not None else []

"""These functions write the path of a field, and find the values that a pattern of paths names."""

from collections.abc import Collection, Container, Iterator, Mapping
from typing import Any

import msgspec

# A path holds keys and list positions from the object's root. A key may itself contain dots.
FieldPath = tuple[str | int, ...]

EACH = "[]"


def dotted(path: FieldPath) -> str:
    """Write a path as in `spec.kubeletConfig.reservedMemory[0].limits`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")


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
    value: Any, words: Collection[bytes], path: FieldPath = (), skip: Container[FieldPath] = ()
) -> Iterator[tuple[FieldPath, Any]]:
    """Yield the path and the value of each field, at any depth, whose JSON has one of the words.

    Most objects have them nowhere, and one search of their JSON is far quicker than a walk.
    """
    if isinstance(value, dict | list) and (path or _mentions(value, words)):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            if (*path, step) not in skip and _mentions((step, child), words):
                yield (*path, step), child
                yield from search(child, words, (*path, step), skip)


def from_fields(values: Mapping[FieldPath, Any]) -> Any:
    """Build a value that has only these fields. A list's other items are null."""
    children: dict[str | int, dict[FieldPath, Any]] = {}
    for path, value in values.items():
        if path:
            children.setdefault(path[0], {})[path[1:]] = value
    built = {step: from_fields(fields) for step, fields in children.items()}
    if positions := [step for step in built if isinstance(step, int)]:
        return [built.get(position) for position in range(max(positions) + 1)]
    return built or values.get((), {})


def overlap(one: FieldPath, other: FieldPath) -> bool:
    """Say whether two fields are the same, or one lies inside the other."""
    return one[: len(other)] == other[: len(one)]


def _mentions(value: Any, words: Collection[bytes]) -> bool:
    return any(map(msgspec.json.encode(value).__contains__, words))


def _children(value: Any, step: str) -> list[tuple[str | int, Any]]:
    if step == EACH:
        return list(enumerate(value)) if isinstance(value, list) else []
    return [(step, value[step])] if isinstance(value, dict) and value.get(step) is not None else []

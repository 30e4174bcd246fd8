"""This reads YAML from people and archives as Kubernetes does, and within stated limits."""

from collections.abc import Iterator
from typing import Any

from collectors.formats.safeyaml.composer import MAX_DEPTH, MAX_VALUES, AliasCount, Composer
from collectors.formats.safeyaml.nodes import (
    MappingNode,
    Node,
    ScalarNode,
    SequenceNode,
    pairs_of,
    value_of,
)
from collectors.formats.safeyaml.parser import Parser, PastLimit, YAMLError

__all__ = [
    "MAX_DEPTH",
    "MAX_VALUES",
    "AliasCount",
    "MappingNode",
    "Node",
    "PastLimit",
    "ScalarNode",
    "SequenceNode",
    "YAMLError",
    "compose_all",
    "load",
    "load_all",
    "pairs_of",
    "value_of",
]


def compose_all(text: str | bytes, aliases: AliasCount | None = None) -> Iterator[Node]:
    """Yield each document that isn't empty as nodes, which keep lines and duplicate keys.

    Bytes are UTF-8, or UTF-16 with a byte-order mark. Every node is safe to walk recursively.
    """
    data = text.encode(errors="replace") if isinstance(text, str) else text
    composer = Composer(Parser([data]), aliases)
    for start in composer.roots():
        root = composer.node(start, depth=1)
        if not (isinstance(root, ScalarNode) and root.type == "null"):
            yield root


def load_all(text: str | bytes) -> Iterator[Any]:
    """Yield each document that isn't empty, as the values that its JSON form would give."""
    return map(value_of, compose_all(text))


def load(text: str | bytes) -> Any:
    """Return the only document, or None if there is none."""
    documents = compose_all(text)
    first = next(documents, None)
    if second := next(documents, None):
        raise YAMLError("expected one document, but another starts here", second.line)
    return value_of(first) if first else None

"""This puts libyaml's events together as nodes, and enforces the limits on depth and size.

PyYAML's own composer recurses until the process dies, and expands aliases without a bound.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml
from yaml import ScalarEvent

from collectors.formats.safeyaml.nodes import (
    MappingNode,
    Node,
    ScalarNode,
    SequenceNode,
    merge_sources,
    type_of_plain,
)
from collectors.formats.safeyaml.parser import Parser, PastLimit, YAMLError

MAX_DEPTH = 100
# Each key, scalar, list and mapping is a value, and takes up to about 250 bytes once it is loaded.
MAX_VALUES = 1_000_000
# This many characters may be named by a document's anchors, and repeated by an input's aliases.
MAX_ALIAS_TEXT = 5_000_000
# Each node counts as this many characters, so that aliases of empty collections count too.
_NODE_WEIGHT = 10
_ENDS = frozenset([yaml.MappingEndEvent, yaml.SequenceEndEvent])


@dataclass
class AliasCount:
    """This counts the characters that aliases repeat. The texts of one input share one count."""

    characters: int = 0


class Composer:
    def __init__(self, parser: Parser, aliases: AliasCount | None = None) -> None:
        self.next_event = parser.next_event
        # A reader that lets go of the nodes so far may lower this count again.
        self.values = 0
        self._anchors: dict[str, Node] = {}
        self._anchor_text, self._aliases = 0, aliases or AliasCount()

    def roots(self) -> Iterator[Any]:
        """Yield the first event of each document. The caller reads the document from there."""
        while event := self.next_event():
            if isinstance(event, yaml.DocumentStartEvent):
                self._anchors, self._anchor_text = {}, 0
                yield self.next_event()

    def node(self, event: Any, depth: int) -> Node:
        node: Node
        line = event.start_mark.line + 1
        self.values += 1
        if self.values > MAX_VALUES:
            raise PastLimit(f"over {MAX_VALUES:,} keys and values; split it", line)
        if type(event) is ScalarEvent:
            node = _scalar(event, line)
        elif type(event) is yaml.AliasEvent:
            return self._alias(str(event.anchor), line, depth)
        else:
            node = self._collection(line, depth)
        if event.anchor:
            # It is named only now, so that no alias can stand for something that contains it.
            self._anchors[event.anchor] = node
            self._anchor_text += len(event.anchor) + _size_of(node, depth, line)[1]
            if self._anchor_text > MAX_ALIAS_TEXT:
                raise PastLimit(f"anchors name over {MAX_ALIAS_TEXT:,} characters", line)
        return node

    def _collection(self, line: int, depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise _too_deep(line)
        children: list[Any] = []
        while (event_type := type(event := self.next_event())) not in _ENDS:
            children.append(self.node(event, depth + 1))
        if event_type is yaml.SequenceEndEvent:
            return SequenceNode(children, line)
        pairs = list(zip(children[::2], children[1::2], strict=True))
        return MappingNode(pairs, line, _has_merges(pairs))

    def _alias(self, anchor: str, line: int, depth: int) -> Node:
        if anchor not in self._anchors:
            raise YAMLError("* names no finished anchor; if this is text, quote it", line)
        values, text = _size_of(self._anchors[anchor], depth, line)
        self.values += values
        self._aliases.characters += text
        if self._aliases.characters > MAX_ALIAS_TEXT:
            raise PastLimit(f"aliases expand to over {MAX_ALIAS_TEXT:,} characters", line)
        return self._anchors[anchor]


def _size_of(root: Node, depth: int, line: int) -> tuple[int, int]:
    """Return how many values a node stands for, and how many characters."""
    values, text, pending = 0, 0, [(root, depth)]
    while pending:
        node, depth = pending.pop()
        values += 1
        if isinstance(node, ScalarNode):
            text += len(node.value)
        elif depth > MAX_DEPTH:
            raise _too_deep(line)
        else:
            groups = node.value if isinstance(node, MappingNode) else [node.value]
            pending += [(child, depth + 1) for group in groups for child in group]
    return values, text + values * _NODE_WEIGHT


def _scalar(event: Any, line: int) -> ScalarNode:
    text, style, tag = event.value, event.style, event.tag
    kind = type_of_plain(text) if tag or not style else "str"
    if tag and tag != f"tag:yaml.org,2002:{kind}":
        kind = "str"
    return ScalarNode(text.replace("\0", "\ufffd"), line, kind, style or None)


def _has_merges(pairs: list[tuple[Node, Node]]) -> bool:
    """Say whether one of a mapping's keys is <<, and raise at a key that isn't allowed."""
    has_merges = False
    for key, value in pairs:
        if type(key) is not ScalarNode:
            problem = "a key must be text; is this a {{ template }} that wasn't rendered?"
            raise YAMLError(problem, key.line)
        if key.type == "merge":
            has_merges = True
            if any(type(source) is not MappingNode for source in merge_sources(value)):
                raise YAMLError("<< takes a mapping or a list of mappings", key.line)
    return has_merges


def _too_deep(line: int) -> PastLimit:
    return PastLimit(f"nested over {MAX_DEPTH} levels deep", line)

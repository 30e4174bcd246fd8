"""A node is a parsed piece of YAML with its line. These are far smaller than PyYAML's nodes."""

import re
from collections.abc import Callable
from typing import Any

import msgspec

_TRUE = "true|True|TRUE|yes|Yes|YES|on|On|ON|y|Y"
_FALSE = "false|False|FALSE|no|No|NO|off|Off|OFF|n|N"
_NULL = "|~|null|Null|NULL"
# This is YAML 1.1 as Kubernetes has it. Dates, 12:30:45 and `=` stay text, as JSON has no others.
_PLAIN = re.compile(
    rf"(?P<null>{_NULL})"
    rf"|(?P<bool>{_TRUE}|{_FALSE})"
    r"|(?P<int>[-+]?(?:0x[0-9a-fA-F]{1,16}|0o?[0-7]{1,22}|0b[01]{1,64}|0|[1-9](?:_?\d){0,19}))"
    r"|(?P<float>[-+]?(?:\.\d{1,30}|\d{1,30}(?:\.\d{0,30})?)(?:[eE][-+]?\d{1,2})?)"
    r"|(?P<merge><<)",
    re.ASCII,
)
_CONVERT: dict[str, Callable[[str], Any]] = {
    "null": lambda _: None,
    "bool": lambda text: text in _TRUE.split("|"),
    "int": lambda text: int(text, 8 if re.match(r"[-+]?0\d", text) else 0),
    "float": float,
}


class Node(msgspec.Struct, gc=False, eq=False):
    value: Any
    # This counts from 1.
    line: int


class ScalarNode(Node):
    """The value is the text. `style` is a quote, `|` or `>`, or None if the text is plain."""

    type: str
    style: str | None


class SequenceNode(Node):
    """The value is a list of nodes."""


class MappingNode(Node):
    """The value is a list of pairs, each of a scalar key and a node."""

    # One of the keys is <<.
    has_merges: bool = False


def type_of_plain(text: str) -> str:
    """Return what text without quotes stands for: null, bool, int, float, merge or str."""
    match = _PLAIN.fullmatch(text)
    return (match and match.lastgroup) or "str"


def value_of(node: Node) -> Any:
    """Return a node as plain values. Keys are text, and the last of two equal keys wins."""
    if type(node) is ScalarNode:
        return _CONVERT[node.type](node.value) if node.type in _CONVERT else node.value
    if type(node) is SequenceNode:
        return [value_of(item) for item in node.value]
    mapping = {}
    for key, child in pairs_of(node):
        # Most values are text, which is taken here to save a call.
        is_text = type(child) is ScalarNode and child.type == "str"
        mapping[key.value] = child.value if is_text else value_of(child)
    return mapping


def pairs_of(mapping: Node) -> list[tuple[ScalarNode, Node]]:
    """Return a mapping's pairs, after those that `<<` brings in and it doesn't override."""
    if not (type(mapping) is MappingNode and mapping.has_merges):
        return mapping.value  # type: ignore[no-any-return]
    own = [pair for pair in mapping.value if pair[0].type != "merge"]
    merged: dict[str, tuple[ScalarNode, Node]] = {}
    for key, value in mapping.value:
        if key.type == "merge":
            for source in reversed(merge_sources(value)):
                merged.update((pair[0].value, pair) for pair in pairs_of(source))
    overridden = {key.value for key, _ in own}
    return [pair for name, pair in merged.items() if name not in overridden] + own


def merge_sources(value: Node) -> list[Node]:
    return value.value if isinstance(value, SequenceNode) else [value]

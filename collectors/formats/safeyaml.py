"""YAML from people and archives, read as Kubernetes reads it and within stated limits.

libyaml parses, but the nodes are put together here: PyYAML's C composer recurses until the
process dies, and its loaders expand aliases without a bound.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode
from yaml.reader import ReaderError

MAX_DEPTH = 100
MAX_ALIAS_TEXT = 5_000_000  # characters that all the aliases of one input may stand for
_NODE_WEIGHT = 10  # so that aliases of empty collections count too

_TAG = "tag:yaml.org,2002:"
_TRUE = "true|True|TRUE|yes|Yes|YES|on|On|ON|y|Y"
# YAML 1.1 as Kubernetes has it, less what JSON can't hold. Dates, 12:30:45 and `=` stay text.
_PLAIN = re.compile(
    r"(?P<null>|~|null|Null|NULL)"
    rf"|(?P<bool>{_TRUE}|false|False|FALSE|no|No|NO|off|Off|OFF|n|N)"
    r"|(?P<int>[-+]?(?:0x[0-9a-fA-F]{1,16}|0o?[0-7]{1,22}|0b[01]{1,64}|0|[1-9](?:_?\d){0,19}))"
    r"|(?P<float>[-+]?(?:\.\d{1,30}|\d{1,30}(?:\.\d{0,30})?)(?:[eE][-+]?\d{1,2})?)"
    r"|(?P<merge><<)",
    re.ASCII,
)
_NO_BREAK_SPACE = re.compile(rb"[^#'\"]*\xc2\xa0")  # before any comment or quote
_CONVERT: dict[str, Callable[[str], Any]] = {
    _TAG + "null": lambda _: None,
    _TAG + "bool": lambda text: text in _TRUE.split("|"),
    _TAG + "int": lambda text: int(text, 8 if re.match(r"[-+]?0\d", text) else 0),
    _TAG + "float": float,
}


class YAMLError(ValueError):
    """Input that isn't YAML, or is past a limit. `line` counts from 1."""

    def __init__(self, problem: str, line: int) -> None:
        super().__init__(f"line {line}: {problem}")
        self.problem = problem
        self.line = line


def compose_all(text: str | bytes) -> Iterator[Node]:
    """Each document that isn't empty, as nodes, which keep lines and duplicate keys.

    Bytes are UTF-8, or UTF-16 with a byte-order mark. Every node is safe to walk recursively.
    """
    composer = Composer(text)
    for start in composer.roots():
        root = composer.node(start, depth=1)
        if root.tag != _TAG + "null":
            yield root


def load_all(text: str | bytes) -> Iterator[Any]:
    """Each document that isn't empty, as the values that its JSON form would give."""
    return map(value_of, compose_all(text))


def load(text: str | bytes) -> Any:
    """The only document, or None if there is none."""
    documents = compose_all(text)
    first = next(documents, None)
    if second := next(documents, None):
        raise YAMLError("expected one document, but another starts here", line_of(second))
    return value_of(first) if first else None


def line_of(node: Node) -> int:
    return int(node.start_mark.line) + 1


def value_of(node: Node) -> Any:
    """A node as plain values. Keys are text, and the last of two equal keys wins."""
    if isinstance(node, ScalarNode):
        convert = _CONVERT.get(node.tag)
        return convert(node.value) if convert else node.value
    if isinstance(node, SequenceNode):
        return [value_of(item) for item in node.value]
    return {key.value: value_of(value) for key, value in pairs_of(node)}


def pairs_of(mapping: Node) -> list[tuple[ScalarNode, Node]]:
    """A mapping's keys and values, after those that `<<` brings in and it doesn't override."""
    own = [pair for pair in mapping.value if pair[0].tag != _TAG + "merge"]
    if len(own) == len(mapping.value):
        return own
    merged: dict[str, tuple[ScalarNode, Node]] = {}
    for key, value in mapping.value:
        if key.tag == _TAG + "merge":
            for source in reversed(_merge_sources(value)):
                merged.update((pair[0].value, pair) for pair in pairs_of(source))
    overridden = {key.value for key, _ in own}
    return [pair for name, pair in merged.items() if name not in overridden] + own


def _merge_sources(value: Node) -> list[Node]:
    return value.value if isinstance(value, SequenceNode) else [value]


class Composer:
    """Puts libyaml's events together as nodes."""

    def __init__(self, text: str | bytes) -> None:
        self.data = text.encode(errors="replace") if isinstance(text, str) else text
        self.parse: Callable[[], Any] = yaml.CBaseLoader(self.data).get_event
        self.anchors: dict[str, Node] = {}
        self.alias_text = 0

    def next_event(self) -> Any:
        try:
            return self.parse()
        except ReaderError as error:
            raise YAMLError(error.reason, self.data.count(b"\n", 0, error.position) + 1) from None
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            lines = self.data.split(b"\n", line)[:line]
            if re.match(rb" *\t", lines[-1]):
                raise YAMLError("a tab indents this line; YAML takes only spaces", line) from None
            for number in range(len(lines), 0, -1)[:4]:  # the parser may stumble a little later
                if _NO_BREAK_SPACE.match(lines[number - 1]):
                    problem = "a no-break space, as web pages have; type a plain one"
                    raise YAMLError(problem, number) from None
            begun = error.context_mark.line + 1 if error.context_mark else line
            context = f" ({error.context} from line {begun})" if begun != line else ""
            raise YAMLError(f"{error.problem}{context}", line) from None

    def roots(self) -> Iterator[Any]:
        """The first event of each document. The caller reads the document from there."""
        while event := self.next_event():
            if isinstance(event, yaml.DocumentStartEvent):
                self.anchors.clear()
                yield self.next_event()

    def node(self, event: Any, depth: int) -> Node:
        node: Node
        if type(event) is yaml.ScalarEvent:
            node = _scalar(event)
        elif type(event) is yaml.AliasEvent:
            return self.alias(event, depth)
        else:
            node = self.collection(event, depth)
        if event.anchor:
            # Only now, so that no alias can stand for something that contains it.
            self.anchors[event.anchor] = node
        return node

    def collection(self, start: Any, depth: int) -> Node:
        _check_depth(depth, start)
        children = []
        while not isinstance(event := self.next_event(), yaml.CollectionEndEvent):
            children.append(self.node(event, depth + 1))
        marks: tuple[Any, Any] = (start.start_mark, event.end_mark)
        if type(start) is yaml.SequenceStartEvent:
            return SequenceNode(_TAG + "seq", children, *marks)
        pairs = list(zip(children[::2], children[1::2], strict=True))
        for key, value in pairs:
            if type(key) is not ScalarNode:
                problem = "a key must be text; is this a {{ template }} that wasn't rendered?"
                raise YAMLError(problem, line_of(key))
            if key.tag == _TAG + "merge" and any(
                type(source) is not MappingNode for source in _merge_sources(value)
            ):
                raise YAMLError("<< takes a mapping or a list of mappings", line_of(key))
        return MappingNode(_TAG + "map", pairs, *marks)

    def alias(self, event: Any, depth: int) -> Node:
        line = event.start_mark.line + 1
        if event.anchor not in self.anchors:
            raise YAMLError("* names no finished anchor; if this is text, quote it", line)
        pending = [(self.anchors[event.anchor], depth)]
        while pending:
            node, depth = pending.pop()
            self.alias_text += _NODE_WEIGHT
            if isinstance(node, ScalarNode):
                self.alias_text += len(node.value)
            else:
                _check_depth(depth, event)
                groups = node.value if isinstance(node, MappingNode) else [node.value]
                pending += [(child, depth + 1) for group in groups for child in group]
            if self.alias_text > MAX_ALIAS_TEXT:
                raise YAMLError(f"aliases expand to over {MAX_ALIAS_TEXT:,} characters", line)
        return self.anchors[event.anchor]


def _scalar(event: Any) -> ScalarNode:
    tag = _TAG + "str"
    if (event.tag or not event.style) and (match := _PLAIN.fullmatch(event.value)):
        resolved = f"{_TAG}{match.lastgroup}"
        if event.tag in (None, resolved):
            tag = resolved
    text = event.value.replace("\0", "\ufffd")
    return ScalarNode(tag, text, event.start_mark, event.end_mark, event.style or None)


def _check_depth(depth: int, event: Any) -> None:
    if depth > MAX_DEPTH:
        raise YAMLError(f"nested over {MAX_DEPTH} levels deep", event.start_mark.line + 1)

"""This parses YAML or JSON into manifests, from several documents, Lists or Helm's output."""

import io
import json
import re
from collections.abc import Iterator
from itertools import islice

from collectors.formats import safeyaml
from collectors.formats.decoding import Object, decode_json, text_at
from collectors.formats.safeyaml import Node
from collectors.manifests.context import Lines
from collectors.manifests.manifest import Manifest
from collectors.manifests.splitting import MAX_BYTES, Document, documents_in

# These break YAML in ways that the parser's own message doesn't explain.
_CAUSES = {
    re.compile(r"\{\{.{0,60}?\}\}|\{%.{0,60}?%\}|\{\{"): "{} is a template that wasn't rendered. "
    "Check its output instead: helm template CHART | watchkeeper lint -",
    re.compile("^```"): "{} is Markdown; remove this line",
}
_COMMENT_OR_QUOTED = re.compile(r"""(?:^|\s)#.*|"[^"]*"|'[^']*'""")
_OTHER_LINE = re.compile(r"(?<=from line )\d+")
_JSON = re.compile(rb"\s*[\[{]")
_VISIBLE = re.compile(r"\S")
_SURROGATES = re.compile(r"(\\\\)|(?:\\u[dD][89a-fA-F][0-9a-fA-F]{2})+")


class Unreadable(ValueError):
    def __init__(self, file: str, line: int | None, problem: str) -> None:
        super().__init__(f"{file}:{line}: {problem}" if line else f"{file}: {problem}")
        self.file, self.line, self.problem = file, line, problem


class PastLimit(Unreadable):
    """The input may be sound, but it is too large or too deep. Nothing after it is read."""


class Reader:
    """A reader parses the documents of one file, and the text that is embedded in them."""

    def __init__(self, file: str) -> None:
        self.file, self._aliases = file, safeyaml.AliasCount()

    def manifests(self, document: Document) -> Iterator[Manifest]:
        """Yield every mapping, with or without a kind, and raise `Unreadable` at a fault."""
        for node in self.parse(*document):
            for body, own_node in _objects(safeyaml.value_of(node), node, {}):
                yield Manifest(body, self.file, own_node, document.lines)

    def parse(self, data: bytes, lines: Lines) -> Iterator[Node]:
        if len(data) > MAX_BYTES:
            problem = f"this document is larger than {MAX_BYTES >> 20} MiB; split it"
            raise PastLimit(self.file, lines.in_file(1), problem)
        data = _json_as_yaml(data)
        try:
            yield from safeyaml.compose_all(data, self._aliases)
        except safeyaml.PastLimit as error:
            raise PastLimit(self.file, lines.in_file(error.line), error.problem) from None
        except safeyaml.YAMLError as error:
            line, problem = _explain(error, data, lines)
            raise Unreadable(self.file, lines.in_file(line), problem) from None


def as_stream(data: bytes) -> io.BufferedReader:
    return io.BufferedReader(io.BytesIO(data))


def read_manifests(data: bytes, file: str) -> Iterator[Manifest]:
    """Yield the outermost mappings of a small file, and raise `Unreadable` at its first fault."""
    reader = Reader(file)
    for document in documents_in(as_stream(data)):
        yield from reader.manifests(document)


def is_list(body: Object) -> bool:
    return text_at(body, "kind").endswith("List") and "items" in body


def _objects(value: object, node: Node, implied: Object) -> Iterator[tuple[Object, Node]]:
    if isinstance(value, list):
        for item, child in zip(value, node.value, strict=True):
            yield from _objects(item, child, implied)
    elif isinstance(value, dict) and is_list(value):
        # The items of a typed list, such as a NodeList, don't repeat their kind.
        typed = {"apiVersion": value.get("apiVersion"), "kind": value["kind"].removesuffix("List")}
        items = {key.value: child for key, child in safeyaml.pairs_of(node)}["items"]
        yield from _objects(value["items"], items, typed if typed["kind"] else {})
    elif isinstance(value, dict):
        yield implied | value, node


def _json_as_yaml(data: bytes) -> bytes:
    """Turn JSON into YAML with the same lines, where several values make a list."""
    # The JSON decoder would load it all, before any limit is checked.
    if not _JSON.match(data) or sum(map(data.count, b",[{")) > safeyaml.MAX_VALUES:
        return data
    text, values, position = data.decode(), [], 0
    decoder = json.JSONDecoder()
    try:
        while next_value := _VISIBLE.search(text, position):
            end = decoder.raw_decode(text, next_value.start())[1]
            values.append(text[position:end])
            position = end
    except (ValueError, RecursionError):
        return data
    # YAML refuses a tab outside brackets, and the two surrogates by which JSON spells an emoji.
    joined = (f"[{','.join(values)}]" if values[1:] else values[0]).replace("\t", " ")
    return _SURROGATES.sub(lambda it: it[1] or decode_json(f'"{it[0]}"'.encode()), joined).encode()


def _explain(error: safeyaml.YAMLError, data: bytes, numbering: Lines) -> tuple[int, str]:
    """Look for the cause in the lines before the error too, as the parser may notice it late."""
    lines = islice(enumerate(io.BytesIO(data), start=1), max(0, error.line - 4), error.line)
    for number, line in reversed(list(lines)):
        bare = _COMMENT_OR_QUOTED.sub("", line[:1000].decode(errors="replace"))
        for pattern, problem in _CAUSES.items():
            if match := pattern.search(bare):
                return number, problem.format(match[0])
    problem = _OTHER_LINE.sub(lambda it: str(numbering.in_file(int(it[0]))), error.problem)
    return error.line, f"not valid YAML or JSON: {problem}"

"""This reads YAML or JSON into manifests, from several documents, Lists or Helm's output."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from itertools import islice

from collectors.formats import safeyaml
from collectors.formats.decoding import Object, decode_json, text_at
from collectors.formats.safeyaml import Node
from collectors.manifests.manifest import Manifest

MAX_BYTES = 32 * 1024 * 1024

# These break YAML in ways that the parser's own message doesn't explain.
_CAUSES = {
    re.compile(r"\{\{.{0,60}?\}\}|\{%.{0,60}?%\}|\{\{"): "{} is a template that wasn't rendered. "
    "Check its output instead: helm template CHART | watchkeeper lint -",
    re.compile("^```"): "{} is Markdown; remove this line",
}
_COMMENT_OR_QUOTED = re.compile(r"""(?:^|\s)#.*|"[^"]*"|'[^']*'""")
_VISIBLE = re.compile(r"\S")
_SURROGATES = re.compile(r"(\\\\)|(?:\\u[dD][89a-fA-F][0-9a-fA-F]{2})+")


class Unreadable(ValueError):
    def __init__(self, file: str, line: int | None, problem: str) -> None:
        super().__init__(f"{file}:{line}: {problem}" if line else f"{file}: {problem}")
        self.file, self.line, self.problem = file, line, problem


def read_manifests(data: bytes, file: str) -> Iterator[Manifest]:
    """Yield every mapping in a file, with or without a kind, and raise `Unreadable` at a fault."""
    if len(data) > MAX_BYTES:
        raise Unreadable(file, None, f"larger than {MAX_BYTES >> 20} MiB; split it")
    # One emoji makes a str take four bytes for each character, so only bytes are kept meanwhile.
    as_yaml = _json_as_yaml(_decoded(data)).encode()
    try:
        for node in safeyaml.compose_all(as_yaml):
            yield from _objects(safeyaml.value_of(node), node, file, {})
    except safeyaml.PastLimit as error:
        raise Unreadable(file, error.line, error.problem) from None
    except safeyaml.YAMLError as error:
        raise _explain(error, as_yaml, file) from None


def _decoded(data: bytes) -> str:
    """PowerShell's `>` writes UTF-16."""
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if wide else "utf-8-sig", errors="replace")


def _objects(value: object, node: Node, file: str, implied: Object) -> Iterator[Manifest]:
    if isinstance(value, list):
        for item, child in zip(value, node.value, strict=True):
            yield from _objects(item, child, file, implied)
    elif isinstance(value, dict):
        kind = text_at(value, "kind")
        if not (kind.endswith("List") and "items" in value):
            yield Manifest(implied | value, file, node)
            return
        # The items of a typed list, such as a NodeList, don't repeat their kind.
        typed = {"apiVersion": value.get("apiVersion"), "kind": kind.removesuffix("List")}
        items = {key.value: child for key, child in safeyaml.pairs_of(node)}["items"]
        yield from _objects(value["items"], items, file, typed if typed["kind"] else {})


def _json_as_yaml(text: str) -> str:
    """Turn a stream of JSON values into one YAML list with the same lines. Leave other text."""
    if sum(map(text.count, ",[{")) > safeyaml.MAX_VALUES:
        return text  # The JSON decoder would load it all, before any limit is checked.
    values, position = [], 0
    decoder = json.JSONDecoder()
    try:
        while next_value := _VISIBLE.search(text, position):
            end = decoder.raw_decode(text, next_value.start())[1]
            values.append(text[position:end])
            position = end
    except (ValueError, RecursionError):
        return text
    # JSON spells an emoji as two escaped surrogates, which YAML refuses.
    joined = f"[{','.join(values)}]"
    return _SURROGATES.sub(lambda it: it[1] or decode_json(f'"{it[0]}"'.encode()), joined)


def _explain(error: safeyaml.YAMLError, data: bytes, file: str) -> Unreadable:
    """Look for the cause in the lines before the error too, as the parser may notice it late."""
    lines = islice(enumerate(io.BytesIO(data), start=1), max(0, error.line - 4), error.line)
    for number, line in reversed(list(lines)):
        bare = _COMMENT_OR_QUOTED.sub("", line[:1000].decode(errors="replace"))
        for pattern, problem in _CAUSES.items():
            if match := pattern.search(bare):
                return Unreadable(file, number, problem.format(match[0]))
    return Unreadable(file, error.line, f"not valid YAML or JSON: {error.problem}")

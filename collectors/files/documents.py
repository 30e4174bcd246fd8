"""The objects in one plain file, whichever way kubectl, jq or the API wrote them."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from collectors.files import limits, yamlstream
from collectors.files.limits import Broken
from collectors.files.streams import HEAD, Stream, chunks_of
from collectors.formats.decoding import Object, text_at
from collectors.formats.jsonstream import JSONError, Reader, decode_shallow
from collectors.formats.safeyaml import YAMLError

# What a terminal or `2>&1` puts before the output: a prompt, a warning, a client's log line.
_PREAMBLE = re.compile(rb"(?:(?:\$ |Warning: |[IWE]\d{4} ).*\n)*")
_JSON = re.compile(rb'\s*(?:\{\s*["}]|\[\s*[{\]])')
_JSON_KEY = re.compile(rb'"(?:apiVersion|kind|items|metadata)"\s*:')
_YAML = re.compile(rb"(?:[ \t\r]*(?:#.*)?\n)*+ *(?:---|%YAML|[{\[]|(?:- +)?[\w\"']+:\s)")
_YAML_KEY = re.compile(rb"^[ {\"'-]{0,20}(?:apiVersion|kind|items)[\"']? ?:", re.MULTILINE)
_NOT_OBJECTS = {
    re.compile(rb"\s*\Z"): "empty",
    re.compile(rb"\s*(?:NAMESPACE|NAME|LAST ?SEEN)(?: {2,}|\t)[A-Z]"): (
        "kubectl's table output, which leaves out most fields; save it with -o json"
    ),
    re.compile(rb"\s*```"): "Markdown; take out the lines with ```",
    re.compile(rb"\s*Name: {2,}"): "the output of kubectl describe; use kubectl get -o json",
    re.compile(rb"\s*(?:No resources found|error: |Error from server)"): (
        "a message from kubectl, and no objects"
    ),
}
_SUFFIXES = (".json", ".jsonl", ".ndjson", ".yaml", ".yml")


class PageEnd(NamedTuple):
    """The end of a List. The API gives a long one in pages, all with the same resourceVersion."""

    listing: tuple[str, str]  # its kind and that version
    is_last: bool


Found = Iterator[Object | Broken | PageEnd]


def unreadable(name: str, head: bytes) -> str:
    """Why a file that begins like this isn't worth parsing, or "" if it is."""
    start = head[len(_preamble(head)) :]
    for pattern, reason in _NOT_OBJECTS.items():
        if pattern.match(start):
            return reason
    if _JSON_KEY.search(start) and (_JSON.match(start) or _is_json_lines(start)):
        return ""
    if _YAML.match(start) and _YAML_KEY.search(start):
        return ""
    # Cheap to try, and if it is broken its owner will want the line.
    if name.lower().endswith(_SUFFIXES) and len(head) < HEAD and b"\0" not in head:
        return ""
    return "not Kubernetes objects (as from kubectl get -o json) or an audit log"


def has_object_keys(head: bytes) -> bool:
    return bool(_JSON_KEY.search(head) or _YAML_KEY.search(head))


def objects_in(stream: Stream) -> Found:
    """The objects, out of their Lists, and a `Broken` for each part that can't be read."""
    preamble = stream.read(len(_preamble(stream.head)))
    start, line = stream.head[len(preamble) :], preamble.count(b"\n") + 1
    documents: Iterator[Any]
    if _is_json_lines(start):
        documents = _json_lines(stream, line)
    elif _JSON.match(start):
        documents = Reader(chunks_of(stream), limits.MAX_OBJECT, line).documents()
    else:
        documents = yamlstream.documents(stream, line)
    try:
        for document in documents:
            yield from _opened(document, {})
    except (JSONError, YAMLError) as error:
        yield Broken(error.problem, error.line)
    except Broken as broken:
        yield broken


def _preamble(head: bytes) -> bytes:
    return _PREAMBLE.match(head)[0]  # type: ignore[index]


def _is_json_lines(head: bytes) -> bool:
    lines = [line.rstrip() for line in head.split(b"\n")[:-1] if line.strip()]
    whole = sum(line.startswith(b'{"') and line.endswith(b"}") for line in lines)
    return whole > 0 and whole * 2 >= len(lines)


def _json_lines(stream: Stream, first_line: int) -> Iterator[Any]:
    """A value for each line, or a `Broken` in place of one that can't be read."""
    largest = limits.MAX_OBJECT
    for number, line in enumerate(iter(lambda: stream.readline(largest), b""), first_line):
        if len(line) == largest:  # perhaps a whole List on one line
            yield from Reader(chain([line], chunks_of(stream)), largest, number).documents()
        elif not line.isspace():
            try:
                yield decode_shallow(line.removeprefix(codecs.BOM_UTF8))
            except ValueError as error:
                yield Broken(str(error), number)


def _opened(value: Any, outer: Object) -> Found:
    if isinstance(value, dict):
        if "items" in value:
            yield from _from_fields(value.items())
        elif "type" in value and "object" in value:  # kubectl get --watch --output-watch-events
            yield from _opened(value["object"], {})
        elif value:
            yield _typed(value, outer)
    elif isinstance(value, Broken):
        yield value
    elif isinstance(value, Iterator):
        yield from _from_fields(value)
    elif isinstance(value, list):
        yield from _from_fields([("items", value)])
    elif value is not None:
        yield Broken("holds a value that isn't an object")


def _from_fields(fields: Iterable[tuple[str, Any]]) -> Found:
    top: Object = {}
    waiting: list[Any] = []  # items with no kind, until their List has told its own
    for key, value in fields:
        # `kubectl get -o yaml >> file` starts the next document with no `---`.
        if key in top and key == next(iter(top)):
            yield from _finished(top, waiting)
            top, waiting = {}, []
        if key == "items" and isinstance(value, Iterator | list):
            for item in value:
                if text_at(item, "kind") or ("kind" in top and "apiVersion" in top):
                    yield from _opened(item, top)
                else:
                    waiting.append(item)
            value = None
        top[key] = value
    yield from _finished(top, waiting)


def _finished(top: Object, waiting: list[Any]) -> Found:
    if "items" not in top:
        yield from _opened(top, {})
    for item in waiting:
        yield from _opened(item, top)
    if "items" in top:
        listing = text_at(top, "kind"), text_at(top, "metadata", "resourceVersion")
        yield PageEnd(listing, is_last=not text_at(top, "metadata", "continue"))
    if list(top) == ["apiVersion", "items"]:
        yield Broken("the List has no kind at its end, so the file may be cut short")


def _typed(item: Object, outer: Object) -> Object:
    """The API leaves the kind out of a typed list's items."""
    kind = text_at(outer, "kind").removesuffix("List")
    if kind and not item.get("kind"):
        item["kind"] = kind
    if kind and not item.get("apiVersion"):
        item["apiVersion"] = outer.get("apiVersion")
    return item

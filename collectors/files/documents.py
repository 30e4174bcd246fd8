"""This finds the objects in one plain file, whichever way kubectl, jq or the API wrote them."""

import tempfile
from collections.abc import Iterable, Iterator
from typing import IO, Any, NamedTuple

import msgspec

from collectors.files import limits, sniffing, yamlstream
from collectors.files.envelopes import inside_envelope
from collectors.files.jsonlines import read_lines
from collectors.files.limits import Broken, NotAnObject
from collectors.files.streams import Stream, chunks_of
from collectors.formats.decoding import Object, text_at
from collectors.formats.jsonstream import JSONError, Reader
from collectors.formats.safeyaml import YAMLError


class ListEnd(NamedTuple):
    """The end of a List. The API gives a long one in pages, all with the same resourceVersion."""

    api_version: str
    kind: str
    resource_version: str
    is_last_page: bool

    @property
    def listing(self) -> tuple[str, str]:
        return self.kind, self.resource_version


Found = Iterator[Object | Broken | ListEnd]


def objects_in(stream: Stream) -> Found:
    """Yield the objects, out of their Lists, and a `Broken` for each part that can't be read."""
    preamble = stream.read(len(sniffing.terminal_lines_before(stream.head)))
    start, line = stream.head[len(preamble) :], preamble.count(b"\n") + 1
    try:
        if sniffing.is_json_lines(start):
            yield from read_lines(stream, line, _unpack)
        elif sniffing.is_json(start):
            for document in Reader(chunks_of(stream), limits.MAX_OBJECT, line).documents():
                yield from _unpack(document)
        else:
            for document in yamlstream.documents(stream, line):
                yield from _unpack(document)
    except (JSONError, YAMLError) as error:
        yield Broken(error.problem, error.line)
    except Broken as broken:
        yield broken


def _unpack(value: Any, list_fields: Object | None = None) -> Found:
    """Yield the objects in a value. A streamed mapping is an iterator of its keys and values."""
    if isinstance(value, dict):
        if "items" in value:
            yield from _unpack_mapping(value.items())
        elif inner := inside_envelope(value):
            yield from _unpack(inner)
        elif value:
            yield _with_kind_from(list_fields, value) if list_fields else value
    elif isinstance(value, Iterator):
        yield from _unpack_mapping(value)
    elif isinstance(value, list):
        yield from _unpack_mapping([("items", value)])
    elif value is not None:
        yield NotAnObject("holds a value that isn't an object")


def _unpack_mapping(pairs: Iterable[tuple[str, Any]]) -> Found:
    fields: Object = {}
    # Items with no kind wait here until their List has told its own, which in YAML comes last.
    with tempfile.SpooledTemporaryFile(limits.MAX_OBJECT) as waiting:
        for key, value in pairs:
            # `kubectl get -o yaml >> file` starts the next document with no `---`.
            if key in fields and key == next(iter(fields)):
                yield from _finish_mapping(fields, waiting)
                fields = {}
            if key == "items" and isinstance(value, Iterator | list):
                is_kind_known = {"kind", "apiVersion"} <= fields.keys()
                for item in value:
                    if _needs_kind(item) and not is_kind_known:
                        waiting.write(msgspec.json.encode(item) + b"\n")
                    else:
                        yield from _unpack(item, fields)
                value = None
            fields[key] = value
        yield from _finish_mapping(fields, waiting)


def _needs_kind(item: Any) -> bool:
    return isinstance(item, dict) and "metadata" in item and not text_at(item, "kind")


def _finish_mapping(fields: Object, waiting: IO[bytes]) -> Found:
    if "items" not in fields:
        yield from _unpack(fields)
        return
    waiting.seek(0)
    for line in waiting:
        yield from _unpack(msgspec.json.decode(line), fields)
    waiting.seek(0)
    waiting.truncate()
    yield ListEnd(
        text_at(fields, "apiVersion"),
        text_at(fields, "kind"),
        text_at(fields, "metadata", "resourceVersion"),
        is_last_page=not text_at(fields, "metadata", "continue"),
    )
    if list(fields) == ["apiVersion", "items"]:
        yield Broken("the List has no kind at its end, so the file may be cut short")


def _with_kind_from(list_fields: Object, item: Object) -> Object:
    """The API leaves the kind out of a typed list's items."""
    kind = text_at(list_fields, "kind").removesuffix("List")
    if kind and not item.get("kind"):
        item["kind"] = kind
    if kind and not item.get("apiVersion"):
        item["apiVersion"] = list_fields.get("apiVersion")
    return item

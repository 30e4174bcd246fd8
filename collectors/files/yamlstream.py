"""This reads YAML of any size in flat memory, by loading one item of a List at a time."""

import codecs
from collections.abc import Iterator
from itertools import chain
from typing import Any

import yaml

from collectors.files import limits
from collectors.files.limits import Broken, NotAnObject
from collectors.files.streams import Stream, chunks_of
from collectors.formats.safeyaml import value_of
from collectors.formats.safeyaml.composer import Composer
from collectors.formats.safeyaml.parser import Parser

Fields = Iterator[tuple[str, Any]]


def documents(stream: Stream, first_line: int) -> Iterator[Fields]:
    """Yield each document as its keys and values, where `items` is an iterator."""
    text = map(str.encode, codecs.iterdecode(chunks_of(stream), "utf-8", "replace"))
    return _Reader(chain([b"\n" * (first_line - 1)], text)).documents()


class _Reader:
    """The limits apply to each item of a List, and to the rest of each document."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.composer = Composer(Parser(chunks, self._count_bytes))
        self.next_event = self.composer.next_event
        self.bytes_read, self.line = 0, 1

    def documents(self) -> Iterator[Fields]:
        for start in self.composer.roots():
            if isinstance(start, yaml.MappingStartEvent):
                yield self._fields()
            elif isinstance(start, yaml.SequenceStartEvent):
                yield iter([("items", self._items())])
            elif self._value(start) is not None:
                self.next_event()  # A damaged first key reads as text, and its error comes next.
                raise NotAnObject("expected Kubernetes objects, not plain text", self.line)
            self._begin_object()

    def _fields(self) -> Fields:
        first_key = None
        while not isinstance(event := self.next_event(), yaml.MappingEndEvent):
            key = str(self._value(event))
            # With no `---` between them, appended documents show only by their first key.
            if key == first_key:
                self._begin_object()
            first_key = key if first_key is None else first_key
            event = self.next_event()
            is_list = key == "items" and isinstance(event, yaml.SequenceStartEvent)
            yield key, self._items() if is_list else self._value(event)

    def _items(self) -> Iterator[Any]:
        used_by_document = self.bytes_read, self.composer.values
        self._begin_object()
        while not isinstance(event := self.next_event(), yaml.SequenceEndEvent):
            yield self._value(event)
            self._begin_object()
        self.bytes_read, self.composer.values = used_by_document

    def _value(self, event: Any) -> Any:
        self.line = event.start_mark.line + 1
        return value_of(self.composer.node(event, depth=2))

    def _begin_object(self) -> None:
        self.bytes_read = self.composer.values = 0

    def _count_bytes(self, size: int) -> None:
        self.bytes_read += size
        if self.bytes_read > limits.MAX_OBJECT:
            raise Broken(f"an object is over {limits.MAX_OBJECT // limits.MIB} MiB", self.line)

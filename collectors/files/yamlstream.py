"""YAML a List item at a time. As nodes, a whole List takes thirty times its size in memory."""

from collections.abc import Iterator
from typing import Any

import yaml

from collectors.files import limits
from collectors.files.limits import Broken, NotAnObject
from collectors.files.streams import Stream, chunks_of
from collectors.formats import safeyaml


def documents(stream: Stream, first_line: int) -> Iterator[Iterator[tuple[str, Any]]]:
    """Each document as its keys and values, where `items` is an iterator."""
    data = bytearray(b"\n" * (first_line - 1))
    for chunk in chunks_of(stream):
        data += chunk
        if len(data) > limits.MAX_YAML_FILE:
            size = limits.MAX_YAML_FILE // limits.GIB
            raise Broken(f"over {size} GiB of YAML; save it with -o json")
    reader = _Reader(data.decode(errors="replace"))
    del data
    for start in reader.roots():
        if isinstance(start, yaml.MappingStartEvent):
            yield reader.fields()
        elif isinstance(start, yaml.SequenceStartEvent):
            yield iter([("items", reader.elements())])
        elif reader.value(start) is not None:
            reader.next_event()  # a damaged first key reads as text, and its error comes next
            raise NotAnObject(
                "expected Kubernetes objects, not plain text", start.start_mark.line + 1
            )


class _Reader(safeyaml.Composer):
    start = 0  # where the value that is being read began

    def fields(self) -> Iterator[tuple[str, Any]]:
        while not isinstance(event := self.next_event(), yaml.MappingEndEvent):
            key = str(self.value(event))
            event = self.next_event()
            if key == "items" and isinstance(event, yaml.SequenceStartEvent):
                yield key, self.elements()
            else:
                yield key, self.value(event)

    def elements(self) -> Iterator[Any]:
        while not isinstance(event := self.next_event(), yaml.SequenceEndEvent):
            yield self.value(event)

    def value(self, event: Any) -> Any:
        self.start = event.start_mark.index
        return safeyaml.value_of(self.node(event, depth=2))

    def node(self, event: Any, depth: int) -> yaml.Node:
        if event.end_mark.index - self.start > limits.MAX_OBJECT:
            size = limits.MAX_OBJECT // limits.MIB
            raise Broken(f"an object is over {size} MiB", event.start_mark.line + 1)
        return super().node(event, depth)

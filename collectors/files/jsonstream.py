"""JSON of any size in flat memory: a line at a time, or a List an item at a time."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from collectors.decoding import decode_json
from collectors.files import limits
from collectors.files.limits import Broken
from collectors.files.streams import Stream, chunks_of
from collectors.safeyaml import MAX_DEPTH

_SPACE = re.compile(r"[\s\ufeff]*")  # files joined by `cat` keep their byte-order marks
_extent = json.JSONDecoder().raw_decode


def lines(stream: Stream, first_line: int) -> Iterator[Any]:
    """A value for each line, or a `Broken` in place of one that can't be read."""
    number = first_line
    while line := stream.readline(limits.MAX_OBJECT):
        if len(line) == limits.MAX_OBJECT:  # perhaps a whole List on one line
            yield from documents(chain([line], chunks_of(stream)), number)
        elif not line.isspace():
            try:
                yield _decode(line.removeprefix(codecs.BOM_UTF8))
            except ValueError as error:
                yield Broken(str(error), number)
        number += 1


def documents(chunks: Iterable[bytes], first_line: int) -> Iterator[Iterator[tuple[str, Any]]]:
    """Each top-level value as its keys and values, where `items` is an iterator."""
    text = _Window(chunks, first_line)
    while start := text.peek():
        yield iter([("items", text.elements())]) if start == "[" else text.fields()


def _decode(data: bytes) -> Any:
    value = decode_json(data)
    if data.count(b"{") + data.count(b"[") > MAX_DEPTH:
        level = [value]
        for _ in range(MAX_DEPTH):
            level = [
                child
                for parent in level
                if isinstance(parent, dict | list)
                for child in (parent.values() if isinstance(parent, dict) else parent)
                if isinstance(child, dict | list)
            ]
        if level:
            raise ValueError(f"nested over {MAX_DEPTH} levels deep")
    return value


class _Window:
    """The part of the text that is being read."""

    def __init__(self, chunks: Iterable[bytes], first_line: int) -> None:
        self.chunks = codecs.iterdecode(chunks, "utf-8", "replace")
        self.text = ""
        self.at = 0
        self.first_line = first_line

    def fields(self) -> Iterator[tuple[str, Any]]:
        for _ in self.members("{", "}"):
            if self.peek() != '"':
                raise self.broken("expected a key in double quotes")
            key = self.value()
            self.take(":")
            yield key, self.elements() if key == "items" and self.peek() == "[" else self.value()

    def elements(self) -> Iterator[Any]:
        return (self.value() for _ in self.members("[", "]"))

    def members(self, opening: str, closing: str) -> Iterator[None]:
        self.take(opening)
        if self.peek() == closing:
            self.take(closing)
            return
        yield
        while self.take(",", closing) == ",":
            yield

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                end = _extent(self.text, self.at)[1]
                # A number at the window's edge may go on.
                if len(self.text) - end > 2 or not self.widen():
                    break
            except json.JSONDecodeError as error:
                # No token spans lines, so a fault before the last line is not for want of text.
                if self.text.find("\n", error.pos) >= 0 or not self.widen():
                    self.at = error.pos
                    raise self.broken(error.msg.removesuffix(" at").lower()) from None
            except RecursionError:
                raise self.broken(f"nested over {MAX_DEPTH} levels deep") from None
            except ValueError:
                raise self.broken("a number is too long") from None
        try:
            value = _decode(self.text[self.at : end].encode())
        except ValueError as error:
            raise self.broken(str(error)) from None
        self.at = end
        return value

    def take(self, *marks: str) -> str:
        mark = self.peek()
        if mark not in marks:
            raise self.broken("expected " + " or ".join(map(repr, marks)))
        self.at += 1
        return mark

    def peek(self) -> str:
        """The next character that isn't a space, or "" at the end."""
        while True:
            self.at = _SPACE.match(self.text, self.at).end()  # type: ignore[union-attr]
            if self.at < len(self.text) or not self.widen():
                return self.text[self.at : self.at + 1]

    def widen(self) -> bool:
        """Drop what was read, and double what is left. False, and no change, at the end."""
        rest = self.text[self.at :]
        if len(rest) > limits.MAX_OBJECT:
            raise self.broken(f"an object is over {limits.MAX_OBJECT // limits.MIB} MiB")
        more = ""
        for chunk in self.chunks:
            more += chunk
            if len(more) > min(len(rest), limits.MAX_OBJECT - len(rest)):
                break
        if more:
            self.first_line += self.text.count("\n", 0, self.at)
            self.text, self.at = rest + more, 0
        return bool(more)

    def broken(self, cause: str) -> Broken:
        if self.at >= len(self.text) or cause.startswith("unterminated"):
            cause = "the file is cut short"
        return Broken(cause, self.first_line + self.text.count("\n", 0, self.at))

"""This reads JSON of any size in flat memory, one object at a time, however it is indented."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from collectors.formats.decoding import decode_json
from collectors.formats.safeyaml import MAX_DEPTH

# Files that were joined by `cat` keep their byte-order marks.
_SPACE = re.compile(r"[\s\ufeff]*")
_OBJECT = re.compile(r'\{\s*(?:"|\Z)')
# Where the text ends early, the start of a number, a word or an escape may be left.
_UNFINISHED_TOKEN = re.compile(r"[\w\\.+-]{0,12}\s*\Z")
_raw_decode = json.JSONDecoder().raw_decode


class JSONError(Exception):
    """Input that isn't JSON, or is past a limit. `line` counts from 1."""

    def __init__(self, problem: str, line: int) -> None:
        super().__init__(f"line {line}: {problem}")
        self.problem = problem
        self.line = line


class CutShort(JSONError):
    pass


class TooLarge(JSONError):
    pass


def decode_shallow(data: bytes) -> Any:
    """Decode as `decode_json` does, but refuse a value that is too deep to walk recursively."""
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


class Reader:
    """A reader holds only the part of the text that is being read, up to `largest` characters."""

    def __init__(self, chunks: Iterable[bytes], largest: int, first_line: int = 1) -> None:
        self._chunks = codecs.iterdecode(chunks, "utf-8", "replace")
        self._largest = largest
        self._first_line = first_line
        self._text = ""
        self._at = self._last_size = 0
        self._failure: Exception | None = None

    def documents(self) -> Iterator[Iterator[tuple[str, Any]]]:
        """Yield each top-level value as its keys and values, where `items` is an iterator."""
        while start := self._peek():
            yield iter([("items", self._elements())]) if start == "[" else self._fields()

    def objects(self) -> Iterator[Any]:
        """Yield the outermost readable objects. For any other, yield its error and look inside."""
        while True:
            match = _OBJECT.search(self._text, self._at)
            self._at = match.start() if match else len(self._text)
            if match:
                try:
                    yield self._value()
                except JSONError as error:
                    yield error
                    self._at += 1
            elif not self._read_more():
                return

    def _fields(self) -> Iterator[tuple[str, Any]]:
        size = 0
        for _ in self._members("{", "}"):
            if self._peek() != '"':
                raise self._error("expected a key in double quotes")
            key = self._value()
            self._take(":")
            is_list = key == "items" and self._peek() == "["
            yield key, self._elements() if is_list else self._value()
            size += len(key) + (0 if is_list else self._last_size)
            if size > self._largest:
                raise self._too_large()

    def _elements(self) -> Iterator[Any]:
        return (self._value() for _ in self._members("[", "]"))

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        if self._peek() == closing:
            self._take(closing)
            return
        yield
        while self._take(",", closing) == ",":
            yield

    def _value(self) -> Any:
        self._peek()
        end = self._end_of_value()
        try:
            value = decode_shallow(self._text[self._at : end].encode())
        except ValueError as error:
            raise self._error(str(error)) from None
        self._at, self._last_size = end, end - self._at
        return value

    def _end_of_value(self) -> int:
        while True:
            try:
                end = _raw_decode(self._text, self._at)[1]
                # A number at the window's edge may go on.
                may_go_on = self._text[end - 1].isdigit() and len(self._text) - end <= 2
                if not (may_go_on and self._read_more()):
                    return end
            except json.JSONDecodeError as error:
                if not (
                    error.msg.startswith("Unterminated")
                    or _UNFINISHED_TOKEN.match(error.doc, error.pos)
                ):
                    problem = error.msg.removesuffix(" at").lower()
                    raise JSONError(problem, self._line(error.pos)) from None
                if not self._read_more():
                    raise CutShort("the file is cut short", self._line(error.pos)) from None
            except RecursionError:
                raise self._error(f"nested over {MAX_DEPTH} levels deep") from None
            except ValueError:
                raise self._error("a number is too long") from None

    def _take(self, *marks: str) -> str:
        mark = self._peek()
        if mark not in marks:
            raise self._error("expected " + " or ".join(map(repr, marks)))
        self._at += 1
        return mark

    def _peek(self) -> str:
        """Return the next character that isn't a space, or "" at the end."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _read_more(self) -> bool:
        """Drop what was read and double what is left. At the end of the input, return False."""
        rest = self._text[self._at :]
        if len(rest) > self._largest:
            raise self._too_large()
        if more := self._read_over(min(len(rest), self._largest - len(rest))):
            self._first_line = self._line(self._at)
            self._text, self._at = rest + more, 0
        return bool(more)

    def _read_over(self, size: int) -> str:
        """If the input fails meanwhile, return what came before, and raise at the next call."""
        if self._failure:
            raise self._failure
        text = ""
        try:
            for chunk in self._chunks:
                text += chunk
                if len(text) > size:
                    break
        except Exception as failure:
            if not text:
                raise
            self._failure = failure
        return text

    def _too_large(self) -> TooLarge:
        return TooLarge(f"an object is over {self._largest >> 20} MiB", self._line(self._at))

    def _error(self, problem: str) -> JSONError:
        if self._at >= len(self._text):
            return CutShort("the file is cut short", self._line(self._at))
        return JSONError(problem, self._line(self._at))

    def _line(self, position: int) -> int:
        return self._first_line + self._text.count("\n", 0, position)

"""This feeds text to libyaml a piece at a time, and explains the errors that it finds."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import yaml
from yaml.reader import ReaderError

# This much of the text that was last read is kept, to explain an error in it.
_WINDOW = 128 * 1024
# Such a space matters only before any comment or quote.
_NO_BREAK_SPACE = re.compile(rb"[^#'\"]*\xc2\xa0")


class YAMLError(ValueError):
    """Input that isn't YAML, or is past a limit. `line` counts from 1."""

    def __init__(self, problem: str, line: int) -> None:
        super().__init__(f"line {line}: {problem}")
        self.problem = problem
        self.line = line


class PastLimit(YAMLError):
    """The input may be valid YAML, but it is too large or too deep to load."""


class Parser:
    """`on_read` is told the size of each piece that libyaml takes, and may raise to stop it."""

    def __init__(
        self, chunks: Iterable[bytes], on_read: Callable[[int], None] = lambda _: None
    ) -> None:
        self._text = _Text(chunks, on_read)
        self._get_event: Callable[[], Any] = yaml.CBaseLoader(self._text).get_event

    def next_event(self) -> Any:
        try:
            return self._get_event()
        except ReaderError as error:
            raise YAMLError(error.reason, self._text.line_at(error.position)) from None
        except yaml.MarkedYAMLError as error:
            raise self._explained(error) from None

    def _explained(self, error: yaml.MarkedYAMLError) -> YAMLError:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        lines = self._text.recent_lines()
        if re.match(rb" *\t", lines.get(line, b"")):
            return YAMLError("a tab indents this line; YAML takes only spaces", line)
        if lines.get(line, b"").startswith(b"```"):
            return YAMLError("a Markdown fence (```) was copied too; remove this line", line)
        for number in range(line, line - 4, -1):  # The parser may stumble a little later.
            if _NO_BREAK_SPACE.match(lines.get(number, b"")):
                return YAMLError("a no-break space, as web pages have; type a plain one", number)
        begun = error.context_mark.line + 1 if error.context_mark else line
        context = f" ({error.context} from line {begun})" if begun != line else ""
        return YAMLError(f"{error.problem}{context}", line)


class _Text:
    """The file that libyaml reads from. It remembers the last part that was read."""

    def __init__(self, chunks: Iterable[bytes], on_read: Callable[[int], None]) -> None:
        self._chunks, self._on_read = filter(None, chunks), on_read
        self._pending = memoryview(b"")
        self._recent = bytearray()
        self._bytes_before, self._first_line = 0, 1

    def read(self, size: int = _WINDOW, /) -> bytes:
        pending = self._pending or memoryview(next(self._chunks, b""))
        piece, self._pending = bytes(pending[:size]), pending[size:]
        self._on_read(len(piece))
        if len(self._recent) > 2 * _WINDOW:
            self._first_line += self._recent.count(b"\n", 0, _WINDOW)
            self._bytes_before += _WINDOW
            del self._recent[:_WINDOW]
        self._recent += piece
        return piece

    def line_at(self, position: int) -> int:
        return self._first_line + self._recent.count(b"\n", 0, position - self._bytes_before)

    def recent_lines(self) -> dict[int, bytes]:
        return dict(enumerate(bytes(self._recent).split(b"\n"), self._first_line))

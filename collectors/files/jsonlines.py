"""This reads JSON lines, where a line that is broken or too large costs only itself."""

import codecs
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from collectors.files import limits
from collectors.files.limits import Broken
from collectors.files.sniffing import terminal_lines_before
from collectors.files.streams import CHUNK, Stream
from collectors.formats.jsonstream import JSONError, Reader, decode_shallow

Item = TypeVar("Item")


def read_lines(
    stream: Stream, first_line: int, unpack: Callable[[Any], Iterator[Item]]
) -> Iterator[Item | Broken]:
    """Yield what `unpack` finds in each line's value, or a `Broken` where that can't be read."""
    number = first_line
    while line := stream.readline(CHUNK):
        if line.isspace():
            number += line.count(b"\n") + _skip_blank_lines(stream)
            continue
        if len(line) == CHUNK:
            yield from _long_line(_pieces_of_line(line, stream), number, unpack)
        else:
            try:
                value = decode_shallow(line.removeprefix(codecs.BOM_UTF8))
            except ValueError as error:
                if not terminal_lines_before(line):
                    yield Broken(str(error), number)
            else:
                yield from unpack(value)
        number += 1


def _skip_blank_lines(stream: Stream) -> int:
    """Skip all the white space that is buffered in one step, and return how many lines it ended."""
    ahead = stream.peek()
    return stream.read(len(ahead) - len(ahead.lstrip())).count(b"\n")


def _pieces_of_line(piece: bytes, stream: Stream) -> Iterator[bytes]:
    yield piece
    while not piece.endswith(b"\n") and (piece := stream.readline(CHUNK)):
        yield piece


def _long_line(
    pieces: Iterator[bytes], number: int, unpack: Callable[[Any], Iterator[Item]]
) -> Iterator[Item | Broken]:
    """A long line may be a whole List, so it is read an object at a time."""
    try:
        for document in Reader(pieces, limits.MAX_OBJECT, number).documents():
            yield from unpack(document)
    except JSONError as error:
        yield Broken(error.problem, number)
        for _ in pieces:
            pass

"""This cuts a stream into its documents without parsing them, so that only one is in memory."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from collectors.manifests.context import Lines

MAX_BYTES = 32 * 1024 * 1024

# YAML ends a line at each of these.
LINE_BREAKS = "\n\x85\u2028\u2029"
_YAML_START = re.compile(r"---(?:\s|$)")
_BLOCK = 64 * 1024
# A document can start only with one of these, at the start of a line.
_POSSIBLE_START = re.compile(r"\n(?=---|[{\[])")
_JSON_START = re.compile(rb"\s*(?:\[|\{(?![{%]))")


class Document(NamedTuple):
    """The text is kept as UTF-8, since one emoji makes a str take four bytes for each character."""

    data: bytes
    lines: Lines


def documents_in(stream: io.BufferedReader | io.BufferedRandom) -> Iterator[Document]:
    """Yield each YAML document, or each JSON value that starts a line.

    One that is longer than `MAX_BYTES` is cut short soon after that, and is the last.
    """
    # PowerShell's `>` writes UTF-16.
    is_wide = stream.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    with io.TextIOWrapper(stream, "utf-16" if is_wide else "utf-8-sig", "replace") as text:
        data, before, previous = bytearray(), 0, ""
        for piece in _pieces(text):
            if _starts_another(piece, previous, data):
                yield Document(bytes(data), Lines(before))
                breaks = "\n" if data.isascii() else LINE_BREAKS
                before += sum(data.count(each.encode()) for each in breaks)
                data.clear()
            data += piece.encode()
            previous = _last_content(piece) or previous
            if len(data) > MAX_BYTES:
                break
        last = Document(bytes(data), Lines(before))
        data.clear()
        yield last


def _pieces(text: io.TextIOWrapper) -> Iterator[str]:
    """Yield runs of whole lines, cut wherever a document may start."""
    while block := text.read(_BLOCK):
        block += text.readline(MAX_BYTES + 1)
        cuts = [0, *(match.end() for match in _POSSIBLE_START.finditer(block)), len(block)]
        yield from (block[start:end] for start, end in pairwise(cuts))


def _last_content(piece: str) -> str:
    """Return the last line that is neither blank nor a comment."""
    end = len(piece)
    while end > 0:
        start = piece.rfind("\n", 0, end) + 1
        if (line := piece[start:end].rstrip()) and line[0] != "#":
            return line
        end = start - 1
    return ""


def _starts_another(piece: str, previous: str, so_far: bytearray) -> bool:
    if piece[0] not in "{[":
        # A directive, such as %YAML, belongs to the document after it.
        return bool(_YAML_START.match(piece)) and not previous.startswith("%")
    # Inside one JSON value, an opening bracket never follows a closing one without a comma.
    return previous.endswith(("}", "]")) and bool(_JSON_START.match(so_far))

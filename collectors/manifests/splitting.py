"""This cuts a stream into its documents without parsing them, so that only one is in memory."""

import codecs
import io
import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from collectors.manifests.context import Lines

MAX_BYTES = 32 * 1024 * 1024

# YAML ends a line at each of these.
LINE_BREAKS = "\n\x85\u2028\u2029"
_YAML_START = re.compile(r"---(?:\s|$)")
_JSON_START = re.compile(rb"\s*(?:\[|\{(?![{%]))")


class Document(NamedTuple):
    """The text is kept as UTF-8, since one emoji makes a str take four bytes for each character."""

    data: bytes
    lines: Lines


def documents_in(stream: io.BufferedReader | io.BufferedRandom) -> Iterator[Document]:
    """Yield each YAML document, or each JSON value that starts a line.

    One that is longer than `MAX_BYTES` is cut short just past that, and is the last.
    """
    # PowerShell's `>` writes UTF-16.
    is_wide = stream.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    with io.TextIOWrapper(stream, "utf-16" if is_wide else "utf-8-sig", "replace") as text:
        data, before, previous = bytearray(), 0, ""
        for line in iter(partial(text.readline, MAX_BYTES + 1), ""):
            if line[0] in "-{[" and _starts_another(line, previous, data):
                yield Document(bytes(data), Lines(before))
                before += sum(data.count(each.encode()) for each in LINE_BREAKS)
                data.clear()
            data += line.encode()
            previous = previous if line.isspace() or line[0] == "#" else line
            if len(data) > MAX_BYTES:
                break
        last = Document(bytes(data), Lines(before))
        data.clear()
        yield last


def _starts_another(line: str, previous: str, so_far: bytearray) -> bool:
    if line[0] == "-":
        # A directive, such as %YAML, belongs to the document after it.
        return bool(_YAML_START.match(line)) and not previous.startswith("%")
    # Inside one JSON value, an opening bracket never follows a closing one without a comma.
    return previous.rstrip().endswith(("}", "]")) and bool(_JSON_START.match(so_far))

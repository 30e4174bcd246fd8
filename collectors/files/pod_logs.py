"""This takes out the pod logs that `kubectl cluster-info dump` prints among its lists."""

import re
from collections.abc import Iterator
from itertools import cycle

from collectors.files.limits import Broken
from collectors.files.streams import Stream, chunks_of

# A dump begins with the nodes. In YAML, a list's kind comes only after its items.
_DUMP = re.compile(rb'^(?:\{\s*"kind": "NodeList"|apiVersion: v1\r?\nitems:)', re.MULTILINE)
# Each of these ends a part of the dump: the lists, a log, and the line that closes the log.
_START, _END, _LINE_END = b"\n==== START logs for ", b"==== END logs for ", b" ===="


def without_pod_logs(stream: Stream) -> Stream:
    """Return the stream with each log's lines left empty, so that the line numbers still hold."""
    return Stream(_blanked(chunks_of(stream))) if _DUMP.search(stream.head, 0, 1024) else stream


def _blanked(chunks: Iterator[bytes]) -> Iterator[bytes]:
    markers = cycle([_START, _END, _LINE_END])
    marker, text = next(markers), b""
    for chunk in chunks:
        text, parts = text + chunk, []
        while (at := text.find(marker)) >= 0:
            parts.append(text[:at] + b"\n" if marker is _START else _line_ends(text[:at]))
            text, marker = text[at + len(marker) :], next(markers)
        # The next marker may begin in this chunk and end in the next.
        done, text = text[: -len(marker)], text[-len(marker) :]
        if output := b"".join([*parts, done if marker is _START else _line_ends(done)]):
            yield output
    if marker is not _START:
        raise Broken("the dump is cut short in a pod's log")
    yield text


def _line_ends(text: bytes) -> bytes:
    return b"\n" * text.count(b"\n")

"""This reads the default output of `gcloud logging read`: one YAML document for each entry."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from collectors.formats import safeyaml

_FIRST_KEY = re.compile(rb"^(?:insertId|logName): ", re.MULTILINE)
_PAYLOAD = re.compile(rb"^protoPayload:\r?$", re.MULTILINE)
_SEPARATOR = b"---"


def is_gcloud_yaml(head: bytes) -> bool:
    return b"\nprotoPayload:" in head and bool(_PAYLOAD.search(head) and _FIRST_KEY.search(head))


def yaml_entries(
    chunks: Iterable[bytes], longest: int, report_broken: Callable[[int], None]
) -> Iterator[Any]:
    """Each document is parsed alone, so that one that is broken or too long loses only itself."""
    document, first_line, number = bytearray(), 1, 1
    lines = (line for chunk in chunks for line in chunk.splitlines(keepends=True))
    for line in chain(lines, [_SEPARATOR]):
        if line.rstrip() != _SEPARATOR:
            if len(document) <= longest:
                document += line
        else:
            try:
                if len(document) > longest:
                    raise ValueError("The entry is too long.")
                yield safeyaml.load(bytes(document))
            except ValueError:
                report_broken(first_line)
            document, first_line = bytearray(), number + 1
        number += line.endswith(b"\n")

"""The objects in JSON that is indented or all on one line, without holding all of it."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from collectors.decoding import decode_json

LONGEST_RECORD = 8 << 20
_OBJECT = re.compile(r'\{\s*"')
# Each failure can cost a pass over the buffer, so their number is bounded.
_MOST_FAILURES = 200


@dataclass
class Damage:
    """The records that couldn't be read, and the lines of the first few."""

    records: int = 0
    lines: list[int] = field(default_factory=list)
    cut_short: bool = False
    gave_up: bool = False

    def add(self, line: int) -> None:
        if line not in self.lines:
            self.records += 1
            self.lines = [*self.lines, line][:10]


def objects_in(chunks: Iterable[bytes], damage: Damage) -> Iterator[Any]:
    """An object that is broken or too big to hold is entered, and those inside it are read."""
    decoder = json.JSONDecoder()
    text, lines_before, failures = "", 0, 0
    for more in chain(codecs.iterdecode(chunks, "utf-8", "replace"), [""]):
        text, position = text + more, 0
        while match := _OBJECT.search(text, position):
            try:
                position = decoder.raw_decode(text, match.start())[1]
                yield decode_json(text[match.start() : position].encode())
            except (ValueError, RecursionError) as error:
                position = match.start()
                failed_at = getattr(error, "pos", position)
                ran_out = text.find("\n", failed_at, len(text) - 1) < 0
                if ran_out and more and len(text) - position < LONGEST_RECORD:
                    break
                if not ran_out:
                    damage.add(lines_before + text.count("\n", 0, failed_at) + 1)
                damage.cut_short |= ran_out and not more
                position, failures = position + 1, failures + 1
                if failures > _MOST_FAILURES:
                    damage.gave_up = True
                    return
        else:
            # An object's brace may have come without its first key.
            position = max(position, len(text) - 1000)
        lines_before += text.count("\n", 0, position)
        text = text[position:]

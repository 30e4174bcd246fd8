"""This module gives an object the keys of its stored rows, and a version that sorts by age."""

from datetime import datetime
from typing import NamedTuple
from zlib import crc32

import msgspec

from collectors.fields import digest, to_micros
from collectors.formats.decoding import Object, text_at
from collectors.policies.records import BEGINNING, Origin, Reading, Status


class KeyedReading(NamedTuple):
    change: str
    reading: Reading
    group: str
    kind: str
    holder: int
    templates: dict[int, Status]


def identify(cluster: int, change: str, item: Object, reading: Reading) -> KeyedReading:
    def key_of(status: Status) -> int:
        # A policy engine's result keeps its key when it moves to another report.
        scope = status.kind if reading.origin == Origin.REPORT else reading.namespace
        return digest(cluster, reading.origin, scope, status.policy, status.template)

    group, kind = text_at(item, "apiVersion").rpartition("/")[0], text_at(item, "kind")
    holder = digest(cluster, group, kind, reading.namespace, reading.name)
    templates = {key_of(status): status for status in reading.statuses}
    return KeyedReading(change, reading, group, kind, holder, templates)


def version_of(reading: Reading, read_at: datetime, break_ties: bool) -> str:
    """Return a string that sorts later for a newer version of the object.

    The object's own times and counters outrank the date of its file, which may be a guess.
    """
    created, newest = (to_micros(each or BEGINNING) for each in (reading.created, reading.newest))
    signs = created, reading.generation, newest, reading.revision, to_micros(read_at)
    content = crc32(msgspec.msgpack.encode(reading)) if break_ties else 0
    return ("{:016x}" * 6).format(*signs, content)

"""An entry is a parsed event that is ready to store, with its keys and its masked message.

These are worked out before the database is locked.
"""

from collections.abc import Iterable

import msgspec

from collectors.events.cluster_scoped import CLUSTER_SCOPED
from collectors.events.parse import Reading
from collectors.events.patterns import Shape, shape_of
from collectors.fields import digest


class Entry(msgspec.Struct, frozen=True, gc=False):
    reading: Reading
    key: int
    object_key: int
    shape: Shape
    packed_details: str


def entries_of(cluster: int, readings: Iterable[Reading]) -> list[Entry]:
    return [
        Entry(
            it,
            digest(it.namespace, it.name, it.began),
            digest(cluster, "" if it.kind in CLUSTER_SCOPED else it.namespace, it.object),
            shape_of(it.type, it.reason, it.kind, it.namespace, it.object, it.message),
            msgspec.json.encode(it.details).decode(),
        )
        for it in readings
    ]

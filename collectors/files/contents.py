"""This records what each scanned file held, in just enough detail to compare two reads."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import blake2b

from collectors.files.routing import Route
from collectors.formats.decoding import Object, text_at

START_BYTES = 512
_MOST_KINDS, _LONGEST_KIND = 100, 63


@dataclass(slots=True)
class Seen:
    """These are the kinds of object and log seen so far, wanted or not, and how many there were."""

    kinds: set[str] = field(default_factory=set)
    count: int = 0
    # These are the first bytes of the first file in which anything was seen.
    start: bytes = b""

    def add(self, kind: str, start: bytes) -> bool:
        """Count one more, and return whether its kind is new or the count has doubled."""
        self.count, self.start = self.count + 1, self.start or start
        if kind in self.kinds or len(self.kinds) >= _MOST_KINDS or len(kind) > _LONGEST_KIND:
            return self.count.bit_count() == 1
        self.kinds.add(kind)
        return True


@dataclass(slots=True)
class Contents:
    """This describes what one file held, with its objects counted by place.

    A place is a kind and a namespace or, for a cluster-scoped object, its kind and name.
    """

    name: str
    input_number: int
    # `Dating` gives the file's capture time by this number.
    origin: int
    # These are the file's first bytes.
    start: bytes = b""
    is_log: bool = False
    # This identifies the first object that a subject wants, or the log.
    first: str = ""
    counts_by_place: Counter[str] = field(default_factory=Counter)
    seen: Seen = field(default_factory=Seen)
    routes: set[Route] = field(default_factory=set)
    has_unwanted_objects: bool = False
    newest: datetime | None = None
    # This describes the first fault that may have cost data.
    damage: str = ""

    def add(self, route: Route, item: Object) -> None:
        where = text_at(item, "metadata", "namespace") or text_at(item, "metadata", "name")
        self.counts_by_place[place(item["kind"], where)] += 1
        self.routes.add(route)
        self.first = self.first or "/".join(identity_of(item))


def place(kind: str, namespace_or_name: str) -> str:
    return f"{kind}/{namespace_or_name}"[:400]


def kind_at(place: str) -> str:
    return place.partition("/")[0]


def digest_of(data: bytes) -> str:
    return blake2b(data, digest_size=8).hexdigest()


def identity_of(item: Object) -> tuple[str, str, str]:
    metadata = item.get("metadata")
    return item["kind"], text_at(metadata, "namespace"), text_at(metadata, "name")

"""Every kind of policy object is parsed into these small records."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

from collectors.formats.decoding import Object, parse_time, text_at
from collectors.policies.states import State

BEGINNING = datetime(1970, 1, 1, tzinfo=UTC)
HISTORY_LENGTH = 10
SEVERITIES = ("critical", "high", "medium", "low", "info")


class Origin(StrEnum):
    POLICY = "policy"
    SUBSCRIPTION = "subscription"
    REPORT = "report"
    CONSTRAINT = "constraint"


SOURCE_OF: dict[str, str] = {
    Origin.POLICY: "policies",
    Origin.SUBSCRIPTION: "subscriptions",
    Origin.REPORT: "policyreports",
    Origin.CONSTRAINT: "constraints",
}
KIND_OF: dict[str, str] = {
    Origin.POLICY: "Policy",
    Origin.SUBSCRIPTION: "Subscription",
    Origin.REPORT: "PolicyReport",
    Origin.CONSTRAINT: "Constraint",
}


class Unusable(ValueError):
    """This is raised for an object with nothing to store. Its message appears in summaries."""


class Entry(NamedTuple):
    time: datetime | None
    text: str


class Status(Struct, frozen=True):
    """A status is what one object says about one template.

    A policy's status holds its history, oldest first. Other kinds have one entry, for the present.
    """

    policy: str
    template: str
    state: State
    entries: tuple[Entry, ...]
    # This is true if entries may be missing before the oldest one.
    overflowed: bool = False
    managed_cluster: str = ""
    kind: str = ""
    severity: str = ""
    standards: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    controls: tuple[str, ...] = ()
    enforcing: bool = False
    targets: tuple[str, ...] = ()
    contents: str = ""


class Reading(Struct, frozen=True):
    """A reading is one version of one object."""

    origin: Origin
    namespace: str
    name: str
    uid: str
    created: datetime | None
    generation: int
    revision: int
    statuses: tuple[Status, ...]

    @property
    def newest(self) -> datetime | None:
        times = (status.entries[-1].time for status in self.statuses if status.entries)
        return max(filter(None, times), default=None)


def reading(origin: Origin, item: Object, statuses: list[Status]) -> Reading:
    name, metadata = name_of(item), item["metadata"]
    return Reading(
        origin=origin,
        namespace=text_at(metadata, "namespace"),
        name=name,
        uid=text_at(metadata, "uid"),
        created=moment(metadata.get("creationTimestamp")),
        generation=whole_number(metadata.get("generation")) or 0,
        revision=whole_number(metadata.get("resourceVersion")) or 0,
        statuses=tuple(statuses),
    )


def name_of(item: Object) -> str:
    if name := text_at(item, "metadata", "name"):
        return name
    raise Unusable("no name")


def moment(value: object) -> datetime | None:
    """Parse a time, unless no controller could have written it. Go's nanoseconds end in 2262."""
    time = parse_time(value)
    return time if time and time.year < 2262 else None


def severity_of(text: str) -> str:
    return text.lower() if text.lower() in SEVERITIES else ""


def comma_list(text: str) -> tuple[str, ...]:
    return tuple(sorted({part.strip() for part in text.split(",")} - {""}))


def object_name(kind: str, namespace: str, name: str) -> str:
    return f"{kind} {namespace}/{name}" if namespace else f"{kind} {name}"


def whole_number(value: object) -> int | None:
    """Parse a whole number, which a converter may have written as 12, 12.0 or "12"."""
    digits = str(value).removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 20 else None

"""This module turns a core/v1 or events.k8s.io event into a reading with believable times."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta
from enum import IntEnum
from typing import Any

import msgspec

from collectors.fields import to_micros
from collectors.formats.decoding import Object, dig, parse_time, text_at

# These limits are in characters. The longest message in four real clusters had 9,927.
MAX_MESSAGE = 16_000
# The API server checks little, and PostgreSQL can't index much more than this.
MAX_NAME = 512
# This is for the type, the reason and the kind, which share an index.
MAX_WORD = 200
CLOCK_TOLERANCE = timedelta(minutes=10)
_MAX_COUNT = 2**31 - 1


class TimeField(IntEnum):
    """This names the field that a time came from. The numbers are stored."""

    firstTimestamp = 0
    lastTimestamp = 1
    eventTime = 2
    lastObservedTime = 3
    creationTimestamp = 4

    @property
    def path(self) -> str:
        parents = {TimeField.lastObservedTime: "series.", TimeField.creationTimestamp: "metadata."}
        return parents.get(self, "") + self.name


class Details(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    """Nothing sorts or filters by these. They are stored by position, so only ever append."""

    first_from: TimeField
    last_from: TimeField
    api_version: str = ""
    object_uid: str = ""
    field_path: str = ""
    instance: str = ""
    action: str = ""
    controller: str = ""  # This is empty if it is the source.
    related: str = ""
    # This is the last time as it was reported, if that wasn't believed.
    reported_ahead: datetime | None = None
    annotations: dict[str, str] = {}


class Reading(msgspec.Struct, frozen=True, gc=False):
    """A reading is an event as it stood at one moment. Times are in microseconds."""

    namespace: str
    name: str
    # This is first seen as it was reported. With the two above, it identifies the event.
    began: int
    first_seen: int
    last_seen: int
    total: int
    version: int
    type: str
    reason: str
    kind: str
    object: str
    source: str
    node: str
    message: str
    details: Details


class UnusableEventError(ValueError):
    pass


def parse_events(
    events: Iterable[Object], read_at: datetime, now: datetime
) -> tuple[list[Reading], Counter[str]]:
    """Return the readings, and how many events were unusable for each reason."""
    readings, skipped = [], Counter[str]()
    for event in events:
        try:
            readings.append(parse_event(event, read_at, now))
        except UnusableEventError as why:
            skipped[str(why)] += 1
    return readings, skipped


def parse_event(event: Object, read_at: datetime, now: datetime) -> Reading:
    metadata = event.get("metadata")
    if not (name := _name(metadata, "name")):
        raise UnusableEventError("event has no name")
    about = event.get("involvedObject") or event.get("regarding")
    origin = event.get("source") or event.get("deprecatedSource")
    controller = _name(event, "reportingComponent") or _name(event, "reportingController")
    source = _name(origin, "component") or controller
    kind, target = _name(about, "kind")[:MAX_WORD], _name(about, "name")
    instance = _name(event, "reportingInstance")
    node = _name(origin, "host") or (instance if source == "kubelet" else "")

    created = parse_time(dig(metadata, "creationTimestamp"))
    (first, first_from), (last, last_from) = _reported_times(event, created)
    began = to_micros(first)
    if first_from == TimeField.creationTimestamp:
        first = min(first, last)
    reported = last = max(first, last)
    first, last = _believable(first, last, created, read_at, now)

    details = Details(
        first_from,
        last_from,
        api_version=_name(about, "apiVersion"),
        object_uid=_name(about, "uid"),
        field_path=_name(about, "fieldPath"),
        instance="" if instance == node else instance,
        action=_name(event, "action"),
        controller="" if controller == source else controller,
        related=_reference(event.get("related")),
        reported_ahead=reported if last != reported else None,
        annotations=_annotations(dig(metadata, "annotations")),
    )
    version = _name(metadata, "resourceVersion")
    return Reading(
        _name(metadata, "namespace"),
        name,
        began,
        to_micros(first),
        to_micros(last),
        _count(event),
        int(version) if version.isdecimal() and len(version) < 19 else 0,
        _name(event, "type")[:MAX_WORD],
        _name(event, "reason")[:MAX_WORD],
        kind,
        target,
        source,
        target if kind == "Node" else node,
        _message(text_at(event, "message") or text_at(event, "note")),
        details,
    )


def newest_time(event: Object, now: datetime) -> datetime | None:
    """Return the time that an event dates its file by, ignoring a clock that is ahead."""
    created = parse_time(dig(event, "metadata", "creationTimestamp"))
    try:
        last = _reported_times(event, created)[1][0]
    except UnusableEventError:
        return None
    return next((time for time in (last, created) if time and time <= now + CLOCK_TOLERANCE), None)


_TimeAndField = tuple[datetime, TimeField]


def _reported_times(event: Object, created: datetime | None) -> tuple[_TimeAndField, _TimeAndField]:
    """Return first and last seen as the API server's table picks them, or else creation time."""
    first: _TimeAndField | None = None
    last: _TimeAndField | None = None
    if time := parse_time(event.get("firstTimestamp") or event.get("deprecatedFirstTimestamp")):
        first = time, TimeField.firstTimestamp
    elif time := parse_time(event.get("eventTime")):
        first = time, TimeField.eventTime
    elif created:
        first = created, TimeField.creationTimestamp
    if time := parse_time(dig(event, "series", "lastObservedTime")):
        last = time, TimeField.lastObservedTime
    elif time := parse_time(event.get("lastTimestamp") or event.get("deprecatedLastTimestamp")):
        last = time, TimeField.lastTimestamp
    if not (either := first or last):
        raise UnusableEventError("event has no time, not even of its creation")
    return either, last or either


def _believable(
    first: datetime, last: datetime, created: datetime | None, read_at: datetime, now: datetime
) -> tuple[datetime, datetime]:
    """Return the times, moved back to the API server's clock if the reporter's is far ahead."""
    if last - min(read_at, now) <= CLOCK_TOLERANCE:
        return first, last
    lead = first - created if created else timedelta()
    if lead > CLOCK_TOLERANCE:
        return min(first - lead, read_at), min(last - lead, read_at)
    if last - now > CLOCK_TOLERANCE:
        return min(first, read_at), read_at
    return first, last


def _count(event: Object) -> int:
    for count in dig(event, "series", "count"), event.get("count"), event.get("deprecatedCount"):
        # Hand-edited YAML may quote the count, and Cloud Logging writes it as 5.0.
        if count and (digits := str(count).removesuffix(".0")).isdecimal():
            return min(int(digits[:12]) or 1, _MAX_COUNT)
    return 1


def _name(parent: Any, key: str) -> str:
    value = parent.get(key) if type(parent) is dict else None
    return value[:MAX_NAME] if type(value) is str else ""


def _message(text: str) -> str:
    if len(text) <= MAX_MESSAGE:
        return text
    return f"{text[:MAX_MESSAGE]}… [cut from {len(text):,} characters]"


def _reference(related: Any) -> str:
    if not related:
        return ""
    path = "/".join(filter(None, (_name(related, "namespace"), _name(related, "name"))))
    return f"{_name(related, 'kind')} {path}".strip()


def _annotations(annotations: Any) -> dict[str, str]:
    if not isinstance(annotations, dict):
        return {}
    kept = [key for key in annotations if not key.endswith("/last-applied-configuration")]
    return {key[:MAX_NAME]: _name(annotations, key) for key in kept[:20]}

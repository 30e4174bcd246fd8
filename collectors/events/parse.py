"""An event, in core/v1's spelling or events.k8s.io's, as one reading with sound times."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta
from enum import IntEnum
from typing import Any

import msgspec

from collectors.fields import to_micros
from collectors.formats.decoding import Object, dig, parse_time, text_at

MAX_MESSAGE = 16_000  # characters; the longest in four real clusters had 9,927
MAX_NAME = 512  # the API server checks little, and PostgreSQL can't index much more
MAX_WORD = 200  # type, reason and kind, which share an index
CLOCK_TOLERANCE = timedelta(minutes=10)
_MAX_COUNT = 2**31 - 1


class TimeField(IntEnum):
    """Where a time came from. The numbers are stored."""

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
    """The fields that nothing sorts or filters by. Stored by position: only ever append."""

    first_from: TimeField
    last_from: TimeField
    api_version: str = ""
    object_uid: str = ""
    field_path: str = ""
    instance: str = ""
    action: str = ""
    controller: str = ""  # only where it isn't the source
    related: str = ""
    reported_ahead: datetime | None = None  # the last time as reported, if it wasn't believed
    annotations: dict[str, str] = {}


class Reading(msgspec.Struct, frozen=True, gc=False):
    """An event as it stood at one moment. Times are in microseconds."""

    namespace: str
    name: str
    began: int  # first seen as reported, which with those two tells one event from another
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


class Unusable(ValueError):
    pass


def parse_events(
    events: Iterable[Object], read_at: datetime, now: datetime
) -> tuple[list[Reading], Counter[str]]:
    """The readings, and how many events were unusable for each reason."""
    readings, skipped = [], Counter[str]()
    for event in events:
        try:
            readings.append(parse_event(event, read_at, now))
        except Unusable as why:
            skipped[str(why)] += 1
    return readings, skipped


def parse_event(event: Object, read_at: datetime, now: datetime) -> Reading:
    metadata = event.get("metadata")
    if not (name := _name(metadata, "name")):
        raise Unusable("event has no name")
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
    """For dating a dump. A reporter whose clock is ahead doesn't get to do that."""
    created = parse_time(dig(event, "metadata", "creationTimestamp"))
    try:
        last = _reported_times(event, created)[1][0]
    except Unusable:
        return None
    return next((time for time in (last, created) if time and time <= now + CLOCK_TOLERANCE), None)


_Sourced = tuple[datetime, TimeField]


def _reported_times(event: Object, created: datetime | None) -> tuple[_Sourced, _Sourced]:
    """In the order of the API server's own table, and then the time of creation."""
    first: _Sourced | None = None
    last: _Sourced | None = None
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
        raise Unusable("event has no time, not even of its creation")
    return either, last or either


def _believable(
    first: datetime, last: datetime, created: datetime | None, read_at: datetime, now: datetime
) -> tuple[datetime, datetime]:
    """Times from a clock that is far ahead, moved back to the API server's clock."""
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
        if count and (digits := str(count)).isdecimal():  # quoted too, as in hand-edited YAML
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

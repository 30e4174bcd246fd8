"""This parses OpenShift's APIRequestCount, whose 24 slots are hours of the day with no date."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from collectors.formats.decoding import Object, dig, objects_at, parse_time, text_at
from collectors.formats.releases import Minor
from collectors.removals.apis import Api
from collectors.removals.table import reported_release
from collectors.removals.usage import (
    ANYONE,
    NAME_LENGTH,
    TrafficSource,
    Usage,
    hour_of,
    moment_at,
    short_agent,
)

_LARGEST = 2**40


@dataclass(frozen=True)
class RequestCount:
    api: Api
    removed_in: Minor | None
    counting_since: datetime
    slots: dict[int, Object]

    @property
    def usage(self) -> list[Usage]:
        """This is worked out on demand, as most objects are about APIs that aren't deprecated."""
        return [
            Usage(
                self.api,
                TrafficSource.REQUEST_COUNTS,
                *key,
                hour * 3600,
                hour * 3600 + 3599,
                requests,
            )
            for hour, slot in self.slots.items()
            for key, requests in _requests(slot).items()
            if requests
        ]


def parse_request_count(item: Object, captured_at: datetime) -> RequestCount:
    """This raises `ValueError` for an object that isn't named after an API."""
    name = text_at(item, "metadata", "name")
    api = Api.named(name)
    if not (api.resource and api.version) or len(name) > NAME_LENGTH:
        raise ValueError("its name is not resource.version.group")
    slots = _dated_slots(item, hour_of(captured_at))
    busy = (hour for hour, slot in slots.items() if _count(slot))
    # A young cluster has all 24 slots too, so they don't show how long it has been counting.
    created = parse_time(dig(item, "metadata", "creationTimestamp")) or captured_at
    since = min([created, captured_at, *(moment_at(hour * 3600 + 3599) for hour in busy)])
    removed_in = reported_release(text_at(item, "status", "removedInRelease"))
    return RequestCount(api, removed_in, max(since, oldest_covered(captured_at)), slots)


def oldest_covered(captured_at: datetime) -> datetime:
    """Return the oldest time that a dump covers. One slot is blank and one is still filling."""
    return moment_at((hour_of(captured_at) - 22) * 3600)


def last_written(item: Object) -> datetime | None:
    """Return when the counts were last saved. Only a dump with `--show-managed-fields` says."""
    entries = objects_at(item, "metadata", "managedFields")
    times = (parse_time(each.get("time")) for each in entries if dig(each, "fieldsV1", "f:status"))
    return max(filter(None, times), default=None)


def _dated_slots(item: Object, captured: int) -> dict[int, Object]:
    listed = dig(item, "status", "last24h")
    day = listed[:24] if isinstance(listed, list) else []
    slots = [slot if isinstance(slot, dict) else {} for slot in day]
    current = dig(item, "status", "currentHour")
    current = current if isinstance(current, dict) else {}
    newest = _newest_hour(slots, current, captured)
    dated = {newest - (newest - index) % 24: slot for index, slot in enumerate(slots)}
    if _count(current) > _count(dated.get(newest, {})):
        dated[newest] = current
    return dated


def _newest_hour(slots: list[Object], current: Object, captured: int) -> int:
    """Return the hour being filled, which `currentHour` copies and a blank slot follows.

    It trails the capture time until the next flush, and leads it when the hour turns during a
    must-gather. Taking the capture's own hour would then move a slot by a whole day.
    """
    by_index = dict(enumerate(slots))
    hours = [captured, captured - 1, captured + 1, *range(captured - 2, captured - 23, -1)]
    copies = [hour for hour in hours if by_index.get(hour % 24) == current]
    before_blank = (hour for hour in copies if not dig(by_index.get((hour + 1) % 24), "byNode"))
    return next(before_blank, captured) if current.get("byNode") else captured


def _requests(slot: Object) -> Counter[tuple[str, str, str]]:
    """Count an hour's requests by user, agent and verb over all API servers, and in total."""
    requests: Counter[tuple[str, str, str]] = Counter()
    total = 0
    for node in objects_at(slot, "byNode"):
        named = 0
        for entry in objects_at(node, "byUser"):
            user = text_at(entry, "username")[:NAME_LENGTH]
            for verb, count in _verbs(entry) if user else ():
                requests[user, short_agent(text_at(entry, "userAgent")), verb] += count
                named += count
        # A server's own count can be above or below the sum of its users.
        total += max(named, _count(node))
    requests[ANYONE, "", ""] = max(total, _count(slot))
    return requests


def _verbs(entry: Object) -> Iterator[tuple[str, int]]:
    verbs = objects_at(entry, "byVerb")
    yield from ((text_at(verb, "verb")[:20], _count(verb)) for verb in verbs)
    yield "", max(0, _count(entry) - sum(map(_count, verbs)))


def _count(entry: Object) -> int:
    """Tools that rewrite JSON turn 3 into 3.0 or "3", which mustn't read as no requests."""
    try:
        return min(max(int(float(entry.get("requestCount", 0))), 0), _LARGEST)
    except (TypeError, ValueError, OverflowError):
        return 0

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial

from django.utils import timezone

from collectors.clusters.follow import Change, Follower
from collectors.clusters.polling import Poll
from collectors.clusters.resources import Resource
from collectors.decoding import Object
from collectors.events.parse import Reading, newest_time, parse_events
from collectors.events.store import store_events, store_readings
from collectors.registry import FileKind, SourceKind

# events.k8s.io shows the same objects, and every server has these.
EVENTS = Resource("", "v1", "events", "Event", namespaced=True)
LIFETIME = timedelta(hours=1)  # Kubernetes's default; OpenShift's is longer


def collect(poll: Poll) -> None:
    store = partial(store_readings, poll.cluster)
    Follower(poll, EVENTS, store, lifetime=LIFETIME, parse=_parse).follow()


def _parse(changes: Sequence[Change]) -> list[Reading]:
    # A DELETED line carries the event's last state, which adds nothing that is already known.
    now = timezone.now()
    return parse_events([change.object for change in changes], now, now)[0]


def _newest(event: Object) -> datetime | None:
    return newest_time(event, timezone.now())


SOURCE = SourceKind("events", "Events", collect)
FILE_KINDS = [
    FileKind(
        "", "Event", "events", store_events, _newest, resembles=lambda it: "involvedObject" in it
    ),
    FileKind(
        "events.k8s.io",
        "Event",
        "events",
        store_events,
        _newest,
        resembles=lambda it: "regarding" in it,
    ),
]

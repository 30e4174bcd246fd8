"""Events come from two places: the poll of a live cluster, and files."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial

from django.utils import timezone

from collectors.api.follow import Change, Follower
from collectors.api.polling import Collector, Poll
from collectors.api.resources import Resource
from collectors.clusters.models import Cluster
from collectors.events.entries import Entry, entries_of
from collectors.events.parse import newest_time, parse_events
from collectors.events.store import store_entries, store_events
from collectors.formats.decoding import Object
from collectors.subjects.file_kinds import FileKind

# events.k8s.io shows the same objects, and every server has these.
EVENTS = Resource("", "v1", "events", "Event", namespaced=True)
KUBERNETES_TTL_MINUTES = 60
OPENSHIFT_TTL_MINUTES = 180


def collect(poll: Poll) -> None:
    def parse(changes: Sequence[Change]) -> list[Entry]:
        # A DELETED line carries the event's last state, which adds nothing that is already known.
        now = timezone.now()
        readings, _ = parse_events([change.object for change in changes], now, now)
        return entries_of(poll.cluster.pk, readings)

    def store(entries: Sequence[Entry]) -> None:
        if store_entries(poll.cluster, entries):
            poll.note_change()

    lifetime = _lifetime(poll.cluster)
    Follower(
        poll, EVENTS, store, lifetime=lifetime, parse=parse, pages_ahead=12, notes_changes=False
    ).follow()


def _lifetime(cluster: Cluster) -> timedelta:
    """Return how long the cluster keeps an event after its last write."""
    default = OPENSHIFT_TTL_MINUTES if cluster.openshift_version else KUBERNETES_TTL_MINUTES
    return timedelta(minutes=cluster.event_ttl_minutes or default)


def _newest(event: Object) -> datetime | None:
    return newest_time(event, timezone.now())


SOURCE = Collector("events", "Events", collect, urgent=True, namespaced=True)
_in_files = partial(FileKind, kind="Event", plural="events", store=store_events, newest=_newest)
FILE_KINDS = [
    _in_files(group="", source="events", expires=True, resembles=lambda it: "involvedObject" in it),
    _in_files(
        group="events.k8s.io", source="events", expires=True, resembles=lambda it: "regarding" in it
    ),
]

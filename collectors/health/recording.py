"""This records the changes that polled objects, and objects in files, show."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import groupby
from typing import Any, NamedTuple

from django.utils import timezone

from collectors.api import follow
from collectors.api.polling import Poll
from collectors.clusters.models import Cluster
from collectors.findings.changes.moments import record_moments
from collectors.findings.changes.states import Reading, record_states
from collectors.findings.models import Change
from collectors.formats.decoding import Object, text_at
from collectors.health import departures
from collectors.health.states import FOLLOWED, change_of, created_at
from collectors.health.updates import update_changes
from collectors.objects.kinds import CLUSTER_VERSION, Kind
from collectors.objects.sources import newest_time
from collectors.objects.store import MAX_NAME
from collectors.subjects.file_kinds import UNDATED, Tally

MISSED = "Not every version of these objects could be read, so changes may be missing."
NOT_YET = "These objects weren't read yet. Only their last changes of this time are known."
_FIRST_READ_TAKES = timedelta(minutes=10)


class Exit(NamedTuple):
    change: Change
    # This is true if the Pod's version before this one was read too.
    is_unbroken: bool


def on_versions_read(
    kind: Kind, poll: Poll, changes: Sequence[follow.Change], is_whole: bool, **_: Any
) -> None:
    cluster, now = poll.cluster, timezone.now()
    for are_deleted, run in groupby(changes, lambda change: change.type == "DELETED"):
        if are_deleted:
            departures.record_gone(kind, cluster, (kind.key_of(it.object)[1] for it in run), now)
        else:
            _record_polled(kind, poll, list(run), now)
    if is_whole:
        departures.record_unlisted(kind, cluster, now)
    _record_late_start(poll)


def record_polled_exits(poll: Poll, exits: Sequence[Exit]) -> None:
    """A Pod that wasn't followed may have had more exits than the last, which it shows."""
    new = set(map(id, record_moments(poll.cluster, [it.change for it in exits])))
    _record_gap(
        poll, (it.change.time for it in exits if id(it.change) in new and not it.is_unbroken)
    )
    _record_late_start(poll)


def record_from_file(
    kind: Kind, cluster: Cluster, objects: Sequence[Object], captured_at: datetime
) -> Tally:
    """Only polls say what a live cluster's undated states are. Its objects count elsewhere."""
    readings = [
        Reading(change)
        for item in objects
        for change in _changes(kind, cluster, item, max(captured_at, newest_time(item) or UNDATED))
        if change.reported_at or (cluster.is_snapshot and captured_at > UNDATED)
    ]
    new = record_states(cluster, readings, captured_at).new
    new += _record_updates(kind, cluster, objects)
    if cluster.is_snapshot:
        return Tally()
    departures.end_at_capture(kind, cluster, captured_at)
    stored = len({change.name for change in new})
    return Tally(stored, len({it.state.name for it in readings}) - stored)


def _record_polled(kind: Kind, poll: Poll, changes: list[follow.Change], now: datetime) -> None:
    readings = []
    for type, item in changes:
        # The write that made this version is dated more exactly than the poll that found it.
        last_read, written = _last_read(poll), newest_time(item)
        read_at = written if last_read and written and last_read <= written <= now else now
        if type == "ADDED" and last_read and (made := created_at(item)) and made >= last_read:
            departures.make_way(kind, poll.cluster, kind.key_of(item)[1], made)
        for change in _changes(kind, poll.cluster, item, read_at):
            change.is_polled = True
            readings.append(Reading(change, is_unbroken=type == "MODIFIED"))
    after_a_break = record_states(poll.cluster, readings, now).after_a_break
    _record_gap(poll, (min(it.reported_at or now, now) for it in after_a_break))
    _record_updates(kind, poll.cluster, [change.object for change in changes])


def _record_updates(kind: Kind, cluster: Cluster, objects: Sequence[Object]) -> list[Change]:
    if kind is not CLUSTER_VERSION:
        return []
    return record_moments(cluster, [it for item in objects for it in update_changes(cluster, item)])


def _record_gap(poll: Poll, ends: Iterable[datetime]) -> None:
    """Only what last changed since the last read can have changed unseen before that."""
    start, end = _last_read(poll), max(ends, default=None)
    if start and end and start <= end:
        poll.record_gap(start, end, MISSED)


def _record_late_start(poll: Poll) -> None:
    """A source may be switched on, or permitted, long after its cluster was added."""
    added = poll.cluster.created_at
    if not poll.source.last_success and poll.started - added > _FIRST_READ_TAKES:
        poll.record_gap(added, poll.started, NOT_YET)


def _last_read(poll: Poll) -> datetime | None:
    """Objects give their times in whole seconds."""
    return poll.source.last_success and poll.source.last_success.replace(microsecond=0)


def _changes(kind: Kind, cluster: Cluster, item: Object, read_at: datetime) -> Iterator[Change]:
    name = text_at(item, "metadata", "name")
    for state in FOLLOWED[kind].states_of(item) if 0 < len(name) <= MAX_NAME else ():
        if state.value:
            yield change_of(kind, cluster, name, state, read_at)

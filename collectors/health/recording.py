"""This records the changes that polled objects, and objects in files, show."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import Any, NamedTuple

from django.utils import timezone

from collectors.api import follow
from collectors.api.polling import Poll
from collectors.clusters.models import Cluster
from collectors.findings.changes.moments import record_moments
from collectors.findings.changes.states import Reading, record_states
from collectors.findings.models import Change
from collectors.formats.decoding import Object, objects_at, parse_time, text_at
from collectors.health import departures, gaps
from collectors.health.states import FOLLOWED, change_of, created_at
from collectors.health.updates import update_changes
from collectors.objects.kinds import CLUSTER_VERSION, Kind
from collectors.objects.sources import newest_time
from collectors.objects.store import MAX_NAME
from collectors.subjects.file_kinds import UNDATED, Tally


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
    # A watch reports every deletion. If only the list shows one, some versions were missed.
    if is_whole and departures.record_unlisted(kind, cluster, now) and kind.is_watched:
        gaps.record_missed(poll, now)
    gaps.record_late_start(poll)


def record_polled_exits(poll: Poll, exits: Sequence[Exit]) -> None:
    """A Pod shows only its last exit, so a new one after missed versions makes a gap."""
    new = set(map(id, record_moments(poll.cluster, [it.change for it in exits])))
    if times := [it.change.time for it in exits if id(it.change) in new and not it.is_unbroken]:
        gaps.record_missed(poll, max(times))


def record_pods_listed(poll: Poll) -> None:
    """While Pods weren't read, some may have failed and been deleted, which no list shows."""
    gaps.record_late_start(poll)
    if poll.source.status.is_overdue:
        gaps.record_missed(poll, poll.started)


def record_from_file(
    kind: Kind, cluster: Cluster, objects: Sequence[Object], captured_at: datetime
) -> Tally:
    """Record a file's states. A live cluster takes only those that have a time of their own.

    A snapshot's tally is empty, as the store of objects has already counted these.
    """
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
    readings, last_read = [], gaps.last_read(poll)
    for type, item in changes:
        # The write that made this version is dated more exactly than the poll that found it.
        written = newest_time(item)
        read_at = written if last_read and written and last_read <= written <= now else now
        if type == "ADDED" and last_read and (made := created_at(item)) and made >= last_read:
            departures.date_earlier_deletion(kind, poll.cluster, kind.key_of(item)[1], made)
        for change in _changes(kind, poll.cluster, item, read_at):
            change.is_polled = True
            readings.append(Reading(change, is_unbroken=type == "MODIFIED"))
    # A state with no time of its own, such as a cordon, can come and go without a trace.
    # So any version that wasn't read makes a gap, whatever the next one shows.
    has_break = record_states(poll.cluster, readings, now).has_break
    if has_break or any(type == "ADDED" and _was_written_again(item) for type, item in changes):
        gaps.record_missed(poll, now)
    _record_updates(kind, poll.cluster, [change.object for change in changes])


def _record_updates(kind: Kind, cluster: Cluster, objects: Sequence[Object]) -> list[Change]:
    if kind is not CLUSTER_VERSION:
        return []
    return record_moments(cluster, [it for item in objects for it in update_changes(cluster, item)])


def _was_written_again(item: Object) -> bool:
    """Say whether the server has dated a write of the object after its creation."""
    writes = (parse_time(it.get("time")) for it in objects_at(item, "metadata", "managedFields"))
    created = created_at(item)
    return any(created and time and time > created for time in writes)


def _changes(kind: Kind, cluster: Cluster, item: Object, read_at: datetime) -> Iterator[Change]:
    name = text_at(item, "metadata", "name")
    for state in FOLLOWED[kind].states_of(item) if 0 < len(name) <= MAX_NAME else ():
        if state.value:
            yield change_of(kind, cluster, name, state, read_at)

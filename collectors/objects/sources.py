"""These functions read kinds of object into the store, from a cluster's API and from files."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial

from django.utils import timezone

from collectors.api.errors import NotInstalled
from collectors.api.follow import Change, Follower
from collectors.api.polling import Poll
from collectors.api.resources import Resource
from collectors.formats.decoding import Object, dig, objects_at, parse_time
from collectors.objects import store
from collectors.objects.kinds import Kind
from collectors.subjects.file_kinds import FileKind


def poll_kinds(kinds: Sequence[Kind], poll: Poll) -> None:
    """Read the kinds in order. If the cluster lacks the first, the source is not installed."""
    first, *others = kinds
    _poll_kind(first, poll)
    for kind in others:
        with suppress(NotInstalled):
            _poll_kind(kind, poll)


def file_kind(kind: Kind, source: str) -> FileKind:
    """Tell `ingest` how to store a kind. `source` names the source that polls it."""
    return FileKind(
        kind.group,
        kind.name,
        kind.plural,
        partial(store.store_from_file, kind),
        _newest_time,
        resembles=lambda item: bool(dig(item, *kind.telltale)),
        source=source,
        is_state=True,
        listed=lambda cluster, captured_at: store.mark_read(kind, cluster),
    )


def _poll_kind(kind: Kind, poll: Poll) -> None:
    try:
        resource = poll.client.find(kind.group, kind.plural)
    except NotInstalled:
        _store_list(kind, poll, "", [])  # The objects went with their CRD, if there were any.
        raise
    if kind.is_watched:
        _watch(kind, poll, resource)
        return
    for namespace in poll.namespaces if kind.namespaced else [""]:
        _store_list(kind, poll, namespace, list(poll.client.objects(resource, namespace)))


def _store_list(kind: Kind, poll: Poll, namespace: str, objects: Sequence[Object]) -> None:
    with poll.commit(changes_data=False):
        has_changed = store.store_from_poll(kind, poll.cluster, objects, poll.started)
        if store.finish_list(kind, poll.cluster, namespace, poll.started) or has_changed:
            poll.note_change()


def _watch(kind: Kind, poll: Poll, resource: Resource) -> None:
    def store_changes(changes: Sequence[Change]) -> None:
        last = {kind.key_of(change.object): change for change in changes}.values()
        present = [change.object for change in last if change.type != "DELETED"]
        gone = [change.object for change in last if change.type == "DELETED"]
        has_changed = store.store_from_poll(kind, poll.cluster, present, timezone.now())
        if store.forget(kind, poll.cluster, gone) or has_changed:
            poll.note_change()

    def finish_list(namespace: str, began: datetime) -> None:
        if store.finish_list(kind, poll.cluster, namespace, began):
            poll.note_change()

    Follower(poll, resource, store_changes, finish_list, notes_changes=False).follow()


def _newest_time(item: Object) -> datetime | None:
    times = [dig(item, "metadata", "creationTimestamp")]
    times += [entry.get("time") for entry in objects_at(item, "metadata", "managedFields")]
    for condition in objects_at(item, "status", "conditions"):
        times += [condition.get("lastTransitionTime"), condition.get("lastHeartbeatTime")]
    return max(filter(None, map(parse_time, times)), default=None)

"""These functions read kinds of object into the store, from a cluster's API and from files."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial

from django.dispatch import Signal
from django.utils import timezone

from collectors.api.cursor import is_before, version_of
from collectors.api.errors import Forbidden, NotFound, NotInstalled, PollError
from collectors.api.follow import Change, Follower
from collectors.api.polling import Poll
from collectors.api.resources import Resource
from collectors.formats.decoding import Object, dig, objects_at, parse_time
from collectors.objects import store
from collectors.objects.fields import cut_down, is_needed
from collectors.objects.kinds import Kind
from collectors.objects.versions import versions_since
from collectors.subjects.file_kinds import FileKind

# A kind's list has been stored, and no transaction is open. This is sent with `kind` and `poll`.
kind_polled = Signal()
# Whole objects of a kind that is watched or has a history were read, and the transaction that
# stores them is open. This is sent with `kind`, `poll` and the `changes` in order.
# `is_whole` says that the store now holds exactly the objects that exist.
versions_read = Signal()


def poll_kinds(kinds: Sequence[Kind], poll: Poll) -> None:
    """Read every kind that may be read. With none of them installed, the source isn't either."""
    denied: list[PollError] = []
    absent: list[PollError] = []
    for kind in kinds:
        try:
            poll_kind(kind, poll)
        except Forbidden as error:
            denied.append(error)
        except NotInstalled as error:
            absent.append(error)
    if denied or len(absent) == len(kinds):
        raise (denied or absent)[0]


def poll_kind(kind: Kind, poll: Poll) -> list[Object]:
    """Read and store one kind. Return the objects as they were stored, unless it is watched."""
    try:
        resource = poll.client.find(kind.group, kind.plural)
    except NotInstalled:
        store_list(kind, poll, [])  # The objects went with their CRD, if there were any.
        raise
    if kind.is_watched:
        _watch(kind, poll, resource)
        return []
    if kind.has_history:
        return _list_with_history(kind, poll, resource)
    needed = [cut_down(kind, it) for it in _fetch(kind, poll, resource) if is_needed(kind, it)]
    store_list(kind, poll, needed)
    kind_polled.send(None, kind=kind, poll=poll)
    return needed


def store_list(kind: Kind, poll: Poll, cut_down_objects: Sequence[Object]) -> None:
    replace = partial(store.replace_from_poll, kind, poll.cluster, cut_down_objects, poll.started)
    poll.store_if_changed(f"{kind.plural}.{kind.group}", cut_down_objects, replace)


def file_kind(kind: Kind, source: str) -> FileKind:
    """Tell `ingest` how to store a kind. `source` names the source that polls it."""
    return FileKind(
        kind.group,
        kind.name,
        kind.plural,
        partial(store.store_from_file, kind),
        newest_time,
        namespaces=kind.only[:1] if kind.only else (),
        resembles=lambda item: bool(kind.telltale) and dig(item, *kind.telltale) is not None,
        source=source,
        is_state=True,
        listed=lambda cluster, captured_at: store.mark_read(kind, cluster),
    )


def _fetch(kind: Kind, poll: Poll, resource: Resource) -> Iterator[Object]:
    if kind.only:
        with suppress(NotFound):
            yield poll.client.get(resource.path(*kind.only))
        return
    query: Object = dict(kind.query)
    for namespace in poll.namespaces if kind.namespaced else [""]:
        yield from poll.client.objects(resource, namespace, **query)


def _list_with_history(kind: Kind, poll: Poll, resource: Resource) -> list[Object]:
    """List the kind, and read the versions that its objects have had since the last list."""
    pages, key = poll.client.shared_pages(resource), f"{resource}/version"
    listed = [item for page in pages for item in page["items"]]
    needed = [cut_down(kind, item) for item in listed if is_needed(kind, item)]
    last_version, version = poll.source.cursor.get(key, ""), version_of(pages[0])
    # A restored etcd counts its revisions again, so the last version means nothing to it.
    is_restored = is_before(version, last_version)
    changes = versions_since(poll, resource, "" if is_restored else last_version, listed)

    def store_versions() -> bool:
        has_changed = store.replace_from_poll(kind, poll.cluster, needed, poll.started)
        versions_read.send(None, kind=kind, poll=poll, changes=changes, is_whole=True)
        return has_changed

    versions = is_restored, [(kind.key_of(item), version_of(item)) for item in listed]
    poll.store_if_changed(key, versions, store_versions, **{key: version})
    return needed


def _watch(kind: Kind, poll: Poll, resource: Resource) -> None:
    def store_changes(changes: Sequence[Change]) -> None:
        changes = _mark_unchanged(kind, poll, changes)
        last = {kind.key_of(change.object): change for change in changes}.values()
        present = [change.object for change in last if change.type != "DELETED"]
        gone = [change.object for change in last if change.type == "DELETED"]
        has_changed = store.store_from_poll(kind, poll.cluster, present, timezone.now())
        if store.forget(kind, poll.cluster, gone) or has_changed:
            poll.note_change()
        versions_read.send(None, kind=kind, poll=poll, changes=changes, is_whole=False)

    def finish_list(namespace: str, began: datetime) -> None:
        if store.finish_list(kind, poll.cluster, namespace, began):
            poll.note_change()
            versions_read.send(None, kind=kind, poll=poll, changes=[], is_whole=True)

    Follower(poll, resource, store_changes, finish_list, notes_changes=False).follow()


def _mark_unchanged(kind: Kind, poll: Poll, changes: Sequence[Change]) -> list[Change]:
    """Mark a listed object as MODIFIED if its version is stored already, as none was missed."""
    listed = [change.object for change in changes if change.type == "ADDED"]
    known = store.versions_of(kind, poll.cluster, listed) if listed else {}
    return [
        Change("MODIFIED", item) if known.get(kind.key_of(item)) == version_of(item) else change
        for change in changes
        for item in [change.object]
    ]


def newest_time(item: Object) -> datetime | None:
    times = [dig(item, "metadata", "creationTimestamp")]
    times += [entry.get("time") for entry in objects_at(item, "metadata", "managedFields")]
    for condition in objects_at(item, "status", "conditions"):
        times += [condition.get("lastTransitionTime"), condition.get("lastHeartbeatTime")]
    return max(filter(None, map(parse_time, times)), default=None)

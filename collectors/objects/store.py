"""These functions store objects from polls and from files. Call each in a transaction.

A poll outranks a file: once a poll has listed a kind, no file changes that kind's objects.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

import msgspec
from django.db.models import Q, QuerySet

from collectors.clusters.models import Cluster
from collectors.formats.decoding import Object, text_at
from collectors.objects.fields import cut_down
from collectors.objects.kinds import Kind
from collectors.objects.models import Listing, StoredObject
from collectors.storage import bulk
from collectors.subjects.file_kinds import Tally

MAX_NAME = 253
_KEY = "cluster", "group", "kind", "namespace", "name"


def store_from_file(
    kind: Kind, cluster: Cluster, objects: Sequence[Object], captured_at: datetime
) -> Tally:
    """Store the objects that are newer than their stored readings. A file deletes nothing."""
    if mark_read(kind, cluster).is_polled and not cluster.is_snapshot:
        reason = f"{kind.name} is polled from this cluster, so files can't change it"
        return Tally(skipped=Counter({reason: len(objects)}))
    return _store(kind, cluster, objects, captured_at, is_polled=False)


def store_from_poll(
    kind: Kind, cluster: Cluster, objects: Sequence[Object], seen_at: datetime
) -> bool:
    """Store the objects, and return whether any of their stored fields changed."""
    return bool(_store(kind, cluster, objects, seen_at, is_polled=True).stored)


def replace_from_poll(
    kind: Kind, cluster: Cluster, cut_down_objects: Iterable[Object], seen_at: datetime
) -> bool:
    """Make these the kind's only objects, and return whether that changed anything.

    Only what differs is written, as a list of thousands is mostly the same from poll to poll.
    """
    bodies = {kind.key_of(item): _encode(item) for item in cut_down_objects}
    outdated = []
    rows = _rows(kind, cluster).values_list("pk", "namespace", "name", "body", "is_polled")
    for pk, namespace, name, body, is_polled in rows:
        if is_polled and bodies.get((namespace, name)) == body:
            del bodies[namespace, name]
        else:
            outdated.append(pk)
    if outdated:
        StoredObject.objects.filter(pk__in=bulk.ids_in(outdated)).delete()
    reading = {**_kind_in(kind, cluster), "is_polled": True, "seen_at": seen_at, "version": 0}
    fresh = [
        StoredObject(namespace=namespace, name=name, body=body, **reading)
        for (namespace, name), body in bodies.items()
    ]
    bulk.save(StoredObject, fresh, unique=_KEY)
    return _mark_polled(kind, cluster) or bool(outdated or fresh)


def versions_of(kind: Kind, cluster: Cluster, objects: Iterable[Object]) -> dict[Any, str]:
    """Return the resourceVersions that are stored of these objects, by namespace and name."""
    return {key: str(row.version) for key, row in _stored(kind, cluster, objects).items()}


def mark_read(kind: Kind, cluster: Cluster) -> Listing:
    return Listing.objects.get_or_create(**_kind_in(kind, cluster))[0]


def forget(kind: Kind, cluster: Cluster, objects: Iterable[Object]) -> bool:
    """Delete the objects that a watch saw go, and return whether any was stored."""
    ids = [row.pk for row in _stored(kind, cluster, objects).values()]
    return bool(ids and StoredObject.objects.filter(pk__in=ids).delete()[0])


def finish_list(kind: Kind, cluster: Cluster, namespace: str, began: datetime) -> bool:
    """Delete whatever a poll's list didn't hold, and return whether that changed anything."""
    rows = _rows(kind, cluster).filter(namespace=namespace) if namespace else _rows(kind, cluster)
    deleted, _ = rows.filter(Q(seen_at__lt=began) | Q(is_polled=False)).delete()
    return _mark_polled(kind, cluster) or bool(deleted)


def _mark_polled(kind: Kind, cluster: Cluster) -> bool:
    """Return whether this is the first poll of the kind."""
    polled = {**_kind_in(kind, cluster), "is_polled": True}
    if is_first := not Listing.objects.filter(**polled).exists():
        bulk.save(Listing, [Listing(**polled)], unique=("cluster", "group", "kind"))
    return is_first


def _encode(item: Object) -> str:
    return msgspec.json.encode(item, order="sorted").decode()


def _store(
    kind: Kind, cluster: Cluster, objects: Sequence[Object], seen_at: datetime, *, is_polled: bool
) -> Tally:
    tally, latest, fresh = Tally(), _stored(kind, cluster, objects), []
    for item in objects:
        namespace, name = key = kind.key_of(item)
        known, version = latest.get(key), _resource_version(item)
        if not name or max(map(len, key)) > MAX_NAME:
            tally.skipped[f"{kind.name} has no name, or one of over {MAX_NAME} characters"] += 1
        elif kind.only and key != kind.only:
            tally.skipped[f"{kind.name} has a name that isn't used"] += 1
        elif known and not is_polled and _outranks(known, cluster, seen_at, version):
            tally.known += 1
        else:
            body = _encode(cut_down(kind, item))
            reading = {"is_polled": is_polled, "seen_at": seen_at, "version": version}
            latest[key] = StoredObject(
                **_kind_in(kind, cluster), namespace=namespace, name=name, body=body, **reading
            )
            fresh.append(latest[key])
            is_unchanged = known is not None and known.body == body
            tally.known += is_unchanged
            tally.stored += not is_unchanged
    bulk.save(StoredObject, fresh, unique=_KEY)
    return tally


def _outranks(known: StoredObject, cluster: Cluster, captured_at: datetime, version: int) -> bool:
    """Say whether a stored reading outranks a file's. A snapshot may once have been polled."""
    is_newer = (known.seen_at, known.version) > (captured_at, version)
    return is_newer or (known.is_polled and not cluster.is_snapshot)


def _resource_version(item: Object) -> int:
    text = text_at(item, "metadata", "resourceVersion")
    return int(text) if text.isdecimal() and len(text) <= 18 else 0


def _stored(
    kind: Kind, cluster: Cluster, objects: Iterable[Object]
) -> dict[tuple[str, str], StoredObject]:
    """Return the stored readings of these objects, by namespace and name."""
    keys = set(map(kind.key_of, objects))
    rows = _rows(kind, cluster).filter(
        namespace__in={namespace for namespace, _ in keys}, name__in={name for _, name in keys}
    )
    return {key: row for row in rows if (key := (row.namespace, row.name)) in keys}


def _rows(kind: Kind, cluster: Cluster) -> QuerySet[StoredObject]:
    return StoredObject.objects.filter(**_kind_in(kind, cluster))


def _kind_in(kind: Kind, cluster: Cluster) -> dict[str, Any]:
    return {"cluster": cluster, "group": kind.group, "kind": kind.name}

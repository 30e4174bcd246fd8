"""Keeps the latest reading of each object. Every function runs in its caller's transaction."""

from collections.abc import Collection, Sequence
from datetime import datetime
from uuid import uuid4

import msgspec
from django.db.models import QuerySet

from collectors.clusters.models import Cluster
from collectors.formats.decoding import Object, text_at
from collectors.kubelet.models import Listing, StoredObject
from collectors.kubelet.parse import essentials, resource_version
from collectors.subjects.file_kinds import Tally

MAX_NAME = 253


def store_objects(cluster: Cluster, objects: Sequence[Object], seen_at: datetime) -> Tally:
    """Objects of one kind. A reading that is older than what is known changes nothing."""
    tally = Tally()
    if not objects:
        return tally
    kind = objects[0]["kind"]
    listing, _ = Listing.objects.get_or_create(cluster=cluster, kind=kind)
    # What a later poll didn't see was deleted, and mustn't come back.
    outdated = listing.whole_at is not None and seen_at < listing.whole_at
    names = {text_at(item, "metadata", "name") for item in objects}
    latest = {row.name: row for row in _rows(cluster, kind).filter(name__in=names)}
    fresh = {}
    for item in objects:
        name, version = text_at(item, "metadata", "name"), resource_version(item)
        known = latest.get(name)
        if not 0 < len(name) <= MAX_NAME:
            tally.skipped[f"{kind} has no name, or one of over {MAX_NAME} characters"] += 1
        elif outdated or (known and (seen_at, version) < (known.seen_at, known.version)):
            tally.known += 1
        else:
            body = msgspec.json.encode(essentials(item), order="sorted").decode()
            latest[name] = fresh[name] = StoredObject(
                cluster=cluster, kind=kind, name=name, body=body, seen_at=seen_at, version=version
            )
            unchanged = known is not None and known.body == body
            tally.known += unchanged
            tally.stored += not unchanged
    StoredObject.objects.bulk_create(
        fresh.values(),
        update_conflicts=True,
        unique_fields=["cluster", "kind", "name"],
        update_fields=["body", "seen_at", "version"],
    )
    if tally.stored:
        _revise(cluster, kind)
    return tally


def forget(cluster: Cluster, kind: str, names: Collection[str]) -> None:
    _delete(_rows(cluster, kind).filter(name__in=names), cluster, kind)


def forget_unlisted(cluster: Cluster, kind: str, listed_at: datetime) -> None:
    """After a whole list: whatever it didn't hold is gone."""
    _delete(_rows(cluster, kind).filter(seen_at__lt=listed_at), cluster, kind)
    mark_whole(cluster, kind, listed_at)


def mark_whole(cluster: Cluster, kind: str, at: datetime) -> None:
    Listing.objects.update_or_create(cluster=cluster, kind=kind, defaults={"whole_at": at})


def _rows(cluster: Cluster, kind: str) -> QuerySet[StoredObject]:
    return StoredObject.objects.filter(cluster=cluster, kind=kind)


def _delete(rows: QuerySet[StoredObject], cluster: Cluster, kind: str) -> None:
    deleted, _ = rows.delete()
    if deleted:
        _revise(cluster, kind)


def _revise(cluster: Cluster, kind: str) -> None:
    Listing.objects.filter(cluster=cluster, kind=kind).update(revision=uuid4())

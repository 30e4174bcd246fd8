"""These functions make a hub's clusters, update them, and pause those that leave.

Call them in a transaction.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import count
from typing import Any

from django.db.models import Model

from collectors.clusters.models import Cluster
from collectors.clusters.names import MAX_NAME_LENGTH
from collectors.findings.validity import mark_outdated
from collectors.hubs.inheritance import COLUMNS, inheritance_of
from collectors.hubs.models import Member
from collectors.hubs.parse import ManagedCluster
from collectors.storage.bulk import ids_in

# An edit is a row, and those of its fields that are to change.
Edit = tuple[Model, dict[str, Any]]


def join(hub: Cluster, new: Sequence[ManagedCluster]) -> None:
    inherited = inheritance_of(hub)
    taken = {name.lower() for name in Cluster.objects.values_list("name", flat=True)}
    clusters = [
        Cluster(
            name=_take_name(hub, managed, taken),
            access=Cluster.Access.HUB,
            hub=hub,
            name_on_hub=managed.name,
            labels=managed.labels,
            available=managed.available,
            **_versions(managed),
            **{column: inherited[column] for column in COLUMNS},
        )
        for managed in new
    ]
    Cluster.objects.bulk_create(clusters)
    Cluster.objects.filter(pk__in=ids_in([it.pk for it in clusters])).limit_to(inherited["groups"])
    Member.objects.bulk_create(
        Member(cluster=cluster, hub_name=hub.name, inherited=inherited, **_member_fields(managed))
        for cluster, managed in zip(clusters, new, strict=True)
    )


def edits_of(hub: Cluster, member: Member, managed: ManagedCluster) -> Iterator[Edit]:
    """Yield what must change for a cluster to match its ManagedCluster. This makes no query."""
    cluster = member.cluster
    added = {key: value for key, value in cluster.labels.items() if key not in member.label_keys}
    fields = {"hub_id": hub.pk, "labels": added | managed.labels, "available": managed.available}
    if cluster.is_hub_only:
        fields |= _versions(managed)
    if member.resumes_on_return:
        fields["paused"] = False
    yield from differences(cluster, **fields)
    yield from differences(member, has_left=False, resumes_on_return=False)
    yield from differences(member, **_member_fields(managed))


def differences(row: Model, **fields: Any) -> Iterator[Edit]:
    if changed := {name: value for name, value in fields.items() if getattr(row, name) != value}:
        yield row, changed


def save_edits(edits: Sequence[Edit]) -> None:
    """Only the changed columns are written, so that an edit made in the admin meanwhile stands."""
    # No assessment depends on labels. A member's key is its cluster's.
    judged = [row.pk for row, fields in edits if fields.keys() - {"labels", "label_keys"}]
    mark_outdated(Cluster.objects.filter(pk__in=ids_in(judged)).only("pk"))
    for row, fields in edits:
        type(row)._default_manager.filter(pk=row.pk).update(**fields)


def leave(ids: Collection[int]) -> None:
    """Pause these discovered clusters. They keep their history."""
    clusters = Cluster.objects.filter(pk__in=ids_in(ids))
    mark_outdated(clusters.only("pk"))
    members = Member.objects.filter(pk__in=ids_in(ids))
    members.filter(cluster__paused=False).update(resumes_on_return=True)
    members.update(has_left=True, condition="")
    clusters.update(paused=True, available=None)


def _member_fields(managed: ManagedCluster) -> dict[str, Any]:
    return {"condition": managed.condition, "label_keys": sorted(managed.labels)}


def _versions(managed: ManagedCluster) -> dict[str, str]:
    names = "kubernetes_version", "openshift_version", "openshift_id"
    return {name: getattr(managed, name) for name in names}


def _take_name(hub: Cluster, managed: ManagedCluster, taken: set[str]) -> str:
    """Return the first free one of `<name>`, `<hub>-<name>`, `<hub>-<name>-2` and so on."""
    own = re.sub(r"[^-\w]", "-", managed.name, flags=re.ASCII)[:MAX_NAME_LENGTH]
    prefixed = f"{hub.name}-{own}"[: MAX_NAME_LENGTH - 6]
    name = prefixed if own.lower() in taken else own
    numbers = count(2)
    while name.lower() in taken:
        name = f"{prefixed}-{next(numbers)}"
    taken.add(name.lower())
    return name

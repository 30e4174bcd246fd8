"""This module makes the clusters match the fleet file's entries. It never deletes one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from django.contrib.auth.models import Group

from collectors.clusters.models import Cluster, ClusterQuerySet, Source
from collectors.findings.validity import mark_changed_on_hub, mark_outdated
from collectors.fleet.read_clusters import ClusterEntry
from collectors.fleet.sections import Run
from collectors.hubs.configuring import DiscoverySettings, configure, settings_of
from collectors.hubs.inheritance import hand_down_from
from collectors.hubs.models import Discovery
from collectors.storage.bulk import ids_in

# A changed column is printed under this name. One that maps to None isn't printed.
_KEYS = {
    "access": "credentials",
    "kubeconfig_path": "kubeconfig",
    "poll_interval": "interval",
    "read_helm_releases": "helm_releases",
    "fleet_file": "managed by",
    "sealed_secrets": None,
    "ca_certificate": None,
}
_NOT_ABOUT_POLLING = {"labels", "groups", "fleet_file"}


class _Edit(NamedTuple):
    """A cluster that exists, and the old and new value of each setting that differs."""

    cluster: Cluster
    entry: ClusterEntry
    changes: dict[str, tuple[Any, Any]]


def apply_clusters(entries: list[ClusterEntry], run: Run) -> Iterator[str]:
    for name in sorted({name for entry in entries for name in entry.groups}):
        if Group.objects.get_or_create(name=name)[1]:
            yield f"group {name}: created"
    stored = {it.name: it for it in Cluster.objects.prefetch_related("groups")}
    # Older data may hold names that differ only in case. The exact spelling wins then.
    by_name = {name.lower(): cluster for name, cluster in stored.items()}
    hubs, new, edits = set(Discovery.objects.values_list("pk", flat=True)), [], []
    for entry in entries:
        entry.columns["fleet_file"] = run.file
        if cluster := stored.get(entry.name) or by_name.get(entry.name.lower()):
            discovery = settings_of(cluster) if cluster.pk in hubs else None
            edits.append(_Edit(cluster, entry, _changes(cluster, discovery, entry)))
        else:
            new.append(entry)
    yield from _update([edit for edit in edits if edit.changes])
    yield from _create(new)
    if run.prune:
        kept = {edit.cluster.pk for edit in edits}
        yield from _prune(it for it in stored.values() if it.fleet_file and it.pk not in kept)


def _changes(
    cluster: Cluster, discovery: DiscoverySettings | None, entry: ClusterEntry
) -> dict[str, tuple[Any, Any]]:
    values = {name: (getattr(cluster, name), value) for name, value in entry.columns.items()}
    values["groups"] = sorted(group.name for group in cluster.groups.all()), entry.groups
    values["discover"] = discovery, entry.discovery
    return {name: (old, new) for name, (old, new) in values.items() if old != new}


def _create(entries: Sequence[ClusterEntry]) -> Iterator[str]:
    clusters = [Cluster(name=entry.name, **entry.columns) for entry in entries]
    Cluster.objects.bulk_create(clusters, batch_size=500)
    _set_groups(zip(clusters, entries, strict=True))
    _rows_of(clusters).add_sources()
    for cluster, entry in zip(clusters, entries, strict=True):
        if entry.discovery:
            configure(cluster, entry.discovery)
        yield f"cluster {cluster}: created"


def _update(edits: Sequence[_Edit]) -> Iterator[str]:
    """One line of the file may change thousands of clusters, so most of this is done in bulk."""
    edited = _rows_of(edit.cluster for edit in edits)
    mark_outdated(edit.cluster for edit in edits)
    mark_changed_on_hub(Cluster.objects.filter(hub__in=edited))
    _set_groups((it.cluster, it.entry) for it in edits if "groups" in it.changes)
    for cluster, entry, changes in edits:
        if "namespaces" in changes:
            cluster.expect_namespaces(entry.columns["namespaces"])
        if columns := {name: entry.columns[name] for name in changes.keys() & entry.columns}:
            Cluster.objects.filter(pk=cluster.pk).update(**columns)
        if "discover" in changes:
            configure(cluster, entry.discovery)
        details = [
            f"{key} {_shown(old)} → {_shown(new)}"
            for name, (old, new) in changes.items()
            if (key := _KEYS.get(name, name))
        ]
        yield f"cluster {cluster}: changed: {'; '.join(details) or 'credentials'}"
    hand_down_from(edited)
    edited.add_sources()
    polled_anew = _rows_of(it.cluster for it in edits if it.changes.keys() - _NOT_ABOUT_POLLING)
    Source.objects.filter(cluster__in=polled_anew).make_due()


def _set_groups(clusters: Iterable[tuple[Cluster, ClusterEntry]]) -> None:
    audiences = defaultdict(list)
    for cluster, entry in clusters:
        audiences[tuple(entry.groups)].append(cluster)
    for names, alike in audiences.items():
        _rows_of(alike).limit_to([group.pk for group in Group.objects.filter(name__in=names)])


def _rows_of(clusters: Iterable[Cluster]) -> ClusterQuerySet:
    return Cluster.objects.filter(pk__in=ids_in([cluster.pk for cluster in clusters]))


def _prune(clusters: Iterable[Cluster]) -> Iterator[str]:
    """Pause each cluster and clear its `fleet_file`, so that no later prune pauses it again."""
    for cluster in clusters:
        cluster.paused, cluster.fleet_file = True, ""
        cluster.save(update_fields=["paused", "fleet_file"])
        if is_hub := settings_of(cluster) is not None:
            configure(cluster, None)
        also = " with the clusters that it discovered" * is_hub
        yield f"cluster {cluster}: paused{also}, as the file no longer has it"


def _shown(value: Any) -> str:
    if isinstance(value, DiscoverySettings):
        given = {**value._asdict(), "ca_certificate": ""}
        return "{" + ", ".join(f"{key}: {it}" for key, it in given.items() if it) + "}"
    if isinstance(value, dict):
        value = [f"{key}={it}" for key, it in sorted(value.items())]
    if isinstance(value, bool):
        return str(value).lower()
    return (",".join(value) if isinstance(value, list) else str(value or "")) or "none"

"""This module makes the clusters match the fleet file's entries. It never deletes one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from django.contrib.auth.models import Group

from collectors.clusters.models import Cluster
from collectors.fleet.read_clusters import ClusterEntry
from collectors.fleet.sections import Run
from collectors.hubs.configuring import DiscoverySettings, configure, settings_of
from collectors.hubs.inheritance import hand_down
from collectors.hubs.models import Discovery
from collectors.storage.bulk import ids_in

# A change is printed under the file's key for the column. Those of None go without saying.
_KEYS = {
    "access": "credentials",
    "kubeconfig_path": "kubeconfig",
    "poll_interval": "interval",
    "read_helm_releases": "helm_releases",
    "fleet_file": "managed by",
    "sealed_secrets": None,
    "ca_certificate": None,
}


def apply_clusters(entries: list[ClusterEntry], run: Run) -> Iterator[str]:
    groups = {}
    for name in sorted({name for entry in entries for name in entry.groups}):
        groups[name], is_new = Group.objects.get_or_create(name=name)
        if is_new:
            yield f"group {name}: created"
    stored = {it.name: it for it in Cluster.objects.prefetch_related("groups")}
    # Older data may hold names that differ only in case. The exact spelling wins then.
    by_name = {name.lower(): cluster for name, cluster in stored.items()}
    hubs, new, kept = set(Discovery.objects.values_list("pk", flat=True)), [], set()
    for entry in entries:
        if cluster := stored.get(entry.name) or by_name.get(entry.name.lower()):
            kept.add(cluster.pk)
            discovery = settings_of(cluster) if cluster.pk in hubs else None
            yield from _update(cluster, discovery, entry, groups, run)
        else:
            new.append(entry)
    yield from _create(new, groups, run)
    if run.prune:
        yield from _prune(it for it in stored.values() if it.fleet_file and it.pk not in kept)


def _create(
    entries: Sequence[ClusterEntry], groups: Mapping[str, Group], run: Run
) -> Iterator[str]:
    clusters = [Cluster(name=it.name, fleet_file=run.file, **it.columns) for it in entries]
    Cluster.objects.bulk_create(clusters, batch_size=500)
    audiences = defaultdict(list)
    for cluster, entry in zip(clusters, entries, strict=True):
        audiences[tuple(groups[name].pk for name in entry.groups)].append(cluster.pk)
    for audience, ids in audiences.items():
        Cluster.objects.filter(pk__in=ids_in(ids)).limit_to(audience)
        Cluster.objects.filter(pk__in=ids_in(ids)).add_sources()
    for cluster, entry in zip(clusters, entries, strict=True):
        if entry.discovery:
            configure(cluster, entry.discovery)
        yield f"cluster {cluster}: created"


def _update(
    cluster: Cluster,
    discovery: DiscoverySettings | None,
    entry: ClusterEntry,
    groups: Mapping[str, Group],
    run: Run,
) -> Iterator[str]:
    columns = {**entry.columns, "fleet_file": run.file}
    before = {name: getattr(cluster, name) for name in columns}
    before |= {"groups": sorted(it.name for it in cluster.groups.all()), "discover": discovery}
    after = {**columns, "groups": entry.groups, "discover": entry.discovery}
    if not (changed := [name for name in after if before[name] != after[name]]):
        return
    vars(cluster).update(columns)
    cluster.save(update_fields=columns)
    cluster.groups.set(groups[name] for name in entry.groups)
    if "discover" in changed:
        configure(cluster, entry.discovery)
    hand_down(cluster)
    if set(changed) - {"labels", "groups", "fleet_file"}:
        cluster.poll_soon()
    details = [
        f"{key} {_shown(before[name])} → {_shown(after[name])}"
        for name in changed
        if (key := _KEYS.get(name, name))
    ]
    yield f"cluster {cluster}: changed: {'; '.join(details) or 'credentials'}"


def _prune(clusters: Iterable[Cluster]) -> Iterator[str]:
    """The file lets go of the cluster, so that an admin can resume it for good."""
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

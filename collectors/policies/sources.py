"""These sources poll Policies, ManagedClusters, Subscriptions, reports and constraints."""

import random
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import partial

from django.db.models import Q
from django.utils import timezone

from collectors.api.errors import Forbidden, NotInstalled
from collectors.api.follow import Change, Follower
from collectors.api.polling import Collector, Poll
from collectors.api.resources import Resource
from collectors.api.turns import side_by_side
from collectors.clusters.models import Cluster, Source
from collectors.policies import availability
from collectors.policies.kinds import CLUSTERS, KINDS, Kind
from collectors.policies.models import Holder
from collectors.policies.parse import ClusterCondition, parse_managed_cluster
from collectors.policies.records import BEGINNING
from collectors.policies.store import Batch, confirm_deleted, mark_gone

Served = tuple[Kind, Resource]

DENIED = "standalone_denied"
MISSED = "Changes came faster than the cluster keeps them, and some may have been missed."


def collect(poll: Poll) -> None:
    """Poll each of the source's kinds. A denied one fails the source after the others are read."""
    kinds = [kind for kind in KINDS if kind.source == poll.source.name]
    installed = [(kind, resource) for kind in kinds for resource in kind.served(poll)]
    served = _without_denied_options(poll, installed)
    read = [len(installed), [str(resource) for _, resource in served], poll.namespaces]
    poll.store_if_changed("kinds", read, partial(_mark_unread_gone, poll, kinds, installed, served))
    poll.has_stored = False  # So a source that is denied everything still backs off.
    if not served:
        raise NotInstalled(f"The cluster has no {poll.source.kind.title}.")
    denials = []

    def follow(kind: Kind, resource: Resource) -> None:
        try:
            _follow(poll, kind, resource)
        except Forbidden as denial:
            denials.append(denial)

    # Shuffling keeps the same kinds from always being last when time runs out.
    random.shuffle(served)
    side_by_side(partial(follow, *each) for each in served)
    if denials:
        raise denials[0]


def _mark_unread_gone(
    poll: Poll, kinds: list[Kind], installed: list[Served], served: list[Served]
) -> bool:
    """Mark the objects that are no longer read. Only an uninstalled kind's are surely deleted."""
    holders = Holder.objects.filter(cluster=poll.cluster, group__in={kind.group for kind in kinds})
    within = Q(namespace__in=["", *poll.namespaces]) if poll.cluster.namespaces else Q()
    uninstalled, unread = holders.exclude(_of(installed)), holders.exclude(_of(served) & within)
    last_seen = poll.source.last_success or poll.started
    changed = mark_gone(uninstalled, last_seen) + confirm_deleted(uninstalled)
    changed += mark_gone(unread, last_seen, is_unread=True)
    if changed:
        # If they are ever read again, a watch would bring back only those that have changed.
        poll.list_again()
        poll.source.save_cursor()
    return bool(changed)


def _of(served: list[Served]) -> Q:
    """Match the holders that are of any of these resources."""
    each = (Q(group=resource.group, kind=resource.kind) for _, resource in served)
    return Q(Q(pk__in=[]), *each, _connector=Q.OR)


def _without_denied_options(poll: Poll, served: list[Served]) -> list[Served]:
    """Leave out the optional kinds that may not be listed, and note in the cursor that some are."""
    permitted = [each for each in served if not each[0].is_optional or _may_list(poll, each[1])]
    is_denied = len(permitted) < len(served)
    if is_denied != poll.source.cursor.get(DENIED, False):
        with poll.commit(**{DENIED: is_denied}):
            pass
    return permitted


def _may_list(poll: Poll, resource: Resource) -> bool:
    try:
        for namespace in poll.namespaces:
            poll.client.peek(resource, namespace)
    except Forbidden:
        return False
    return True


def clusters_denying_standalone(clusters: Iterable[Cluster]) -> dict[int, str]:
    """Return the ids and names of the clusters that don't permit listing standalone policies."""
    sources = Source.objects.filter(cluster__in=clusters, name="policies")
    denied = sources.filter(**{f"cursor__{DENIED}": True})
    return dict(denied.values_list("cluster", "cluster__name"))


def _follow(poll: Poll, kind: Kind, resource: Resource) -> None:
    read_at = (not poll.source.behind and poll.source.last_success) or BEGINNING

    def store(changes: Sequence[Change]) -> None:
        batch = Batch(poll.cluster, timezone.now(), polled=True, read_at=read_at)
        batch.store(kind.parse, changes)
        if batch.gaps:
            starts, ends = zip(*batch.gaps, strict=True)
            poll.record_gap(min(starts), max(ends), MISSED)

    def listed(namespace: str, since: datetime) -> None:
        where = {"namespace": namespace} if namespace else {}
        holders = Holder.objects.filter(
            cluster=poll.cluster, group=resource.group, kind=resource.kind, **where
        )
        mark_gone(holders.filter(seen_at__lt=since), poll.source.last_success or since)
        confirm_deleted(holders)

    Follower(poll, resource, store, listed).follow()


def collect_managed_clusters(poll: Poll) -> None:
    """List every ManagedCluster, because one that has left the hub counts as unavailable too."""
    resource = poll.client.find(CLUSTERS, "managedclusters")
    present = list(map(parse_managed_cluster, poll.client.objects(resource)))
    poll.has_found_objects = bool(present)

    def store() -> bool:
        left = availability.latest(poll.cluster).keys() - {each.name for each in present}
        seen = present + [ClusterCondition(name, False, None) for name in sorted(left)]
        return availability.store_polled(poll.cluster, seen, poll.started)

    poll.store_if_changed("availability", present, store)


_resting = partial(Collector, collect=collect, rests_when_empty=True)
# A busy resource's cursor may not last two minutes.
SOURCES = [
    _resting("policies", "OCM policies", max_interval=60, namespaced=True, urgent=True),
    _resting(
        "managedclusters", "Managed clusters", collect=collect_managed_clusters, max_interval=60
    ),
    _resting("subscriptions", "OLM Subscriptions", max_interval=60, namespaced=True),
    _resting("policyreports", "Policy reports", max_interval=60, namespaced=True),
    _resting("constraints", "Gatekeeper constraints"),
]

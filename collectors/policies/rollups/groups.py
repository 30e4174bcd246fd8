"""This module groups the clusters that share rollups, and has one recounted if its group changes.

A list adds up only those groups whose clusters it shows in full. So a group that is out of date
makes a list slower, and never shows anyone the counts of a cluster that is hidden from them.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Count, Q
from django.forms import model_to_dict
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.fields import digest
from collectors.findings.validity import mark_changed, mark_outdated
from collectors.policies.blind_spots import trust_in_origin
from collectors.policies.models import Membership, Template
from collectors.policies.records import BEGINNING, Origin
from collectors.policies.recount import note_change
from collectors.policies.rollups.ledger import lock_clusters, withdraw
from collectors.policies.versions import ROLLUP_VERSION
from collectors.storage.bulk import ids_in

# A cluster with more templates than this is too large for its own list to read their events.
LARGE = 500


def place_in_groups(clusters: Sequence[Cluster]) -> None:
    ids = ids_in([cluster.pk for cluster in clusters])
    stored = {each.pk: each for each in Membership.objects.filter(cluster__in=ids)}
    templates = Template.objects.filter(cluster__in=ids).values_list("cluster")
    sizes = dict(templates.annotate(count=Count("*")))
    audiences = defaultdict(list)
    limits = Cluster.groups.through.objects.filter(cluster__in=ids).order_by("group")
    for cluster_id, group in limits.values_list("cluster", "group"):
        audiences[cluster_id].append(group)
    wanted = [_membership(it, audiences[it.pk], sizes.get(it.pk, 0)) for it in clusters]
    if moved := {it.pk: it for it in wanted if _facts(stored.get(it.pk)) != _facts(it)}:
        _move(moved)
        # A hub leaves findings to a managed cluster only while that can be trusted.
        hubs = {it.hub_id for it in clusters if it.pk in moved and it.pk in sizes and it.hub_id}
        for hub in Cluster.objects.filter(pk__in=hubs - {it.pk for it in clusters}):
            mark_changed(hub, "policies")


def on_cluster_removed(sender: Any, instance: Cluster | None = None, **_: Any) -> None:
    """Subtract a retired or deleted cluster from the rollups that it shares with others."""
    cluster = instance or sender
    withdraw([cluster.pk])
    Membership.objects.filter(cluster=cluster).delete()
    linked = Cluster.objects.filter(
        Q(pk=cluster.hub_id)
        | Q(pk__in=Template.objects.filter(duplicate_of=cluster.pk).values("cluster"))
    )
    mark_outdated(linked, "policies")
    note_change(Template.objects.filter(duplicate_of=cluster.pk), BEGINNING)


def _membership(cluster: Cluster, audience: list[int], size: int) -> Membership:
    captured_at = cluster.captured_at if cluster.is_snapshot else None
    return Membership(
        cluster_id=cluster.pk,
        group=digest(audience, bool(captured_at), cluster.retention_days),
        own_group=digest("cluster", cluster.pk) if size > LARGE else None,
        captured_at=captured_at,
        retention_days=cluster.retention_days,
        basis=digest(ROLLUP_VERSION, cluster.hub_id, cluster.name_on_hub),
        is_trusted=trust_in_origin(cluster, Origin.POLICY).is_complete,
    )


@transaction.atomic
def _move(wanted: Mapping[int, Membership]) -> None:
    ids = lock_clusters(wanted)
    stored = Membership.objects.in_bulk(ids)
    # Trust alone only decides which of two copies of a replica is counted.
    recounted = [pk for pk in ids if _facts(stored.get(pk))[:-1] != _facts(wanted[pk])[:-1]]
    withdraw(recounted)
    for changed, since in ((recounted, BEGINNING), (ids, timezone.now())):
        note_change(Template.objects.filter(duplicate_of__in=changed), since)
    note_change(Template.objects.filter(cluster__in=recounted), BEGINNING)
    duplicates = Template.objects.filter(cluster__in=ids, duplicate_of__isnull=False)
    note_change(duplicates, timezone.now())
    Membership.objects.filter(cluster__in=ids).delete()
    Membership.objects.bulk_create(wanted[pk] for pk in ids)


def _facts(membership: Membership | None) -> list[object]:
    """Return the membership's columns. The last is `is_trusted`."""
    return list(model_to_dict(membership).values()) if membership else []

"""Puts each cluster in a rollup group, and has it recounted when the basis of its counts changes.

A list adds up only those groups whose clusters it shows in full. So a group that is out of date
makes a list slower, and never shows anyone the counts of a cluster that is hidden from them.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import Count, Q
from django.forms import model_to_dict
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.fields import digest
from collectors.findings.validity import mark_changed, mark_outdated
from collectors.policies.blind_spots import trust_in_origin
from collectors.policies.changes import note_change
from collectors.policies.models import Membership, Template
from collectors.policies.records import BEGINNING, Origin
from collectors.policies.rollups.ledger import withdraw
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
    for cluster in clusters:
        wanted = _membership(cluster, audiences[cluster.pk], sizes.get(cluster.pk, 0))
        if cluster.pk not in stored or model_to_dict(stored[cluster.pk]) != model_to_dict(wanted):
            _move(cluster, wanted, {each.pk for each in clusters})


def on_cluster_removed(sender: Any, instance: Cluster | None = None, **_: Any) -> None:
    """Receive `cluster_retired` and `pre_delete`. Other clusters share the cluster's rollups."""
    cluster = instance or sender
    withdraw(cluster.pk)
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
def _move(cluster: Cluster, wanted: Membership, judged: set[int]) -> None:
    cluster.lock()
    if not Cluster.objects.filter(pk=cluster.pk).exists():
        return
    own = Template.objects.filter(cluster=cluster)
    duplicates = Template.objects.filter(duplicate_of=cluster.pk)
    stored = Membership.objects.filter(cluster=cluster).first()
    if stored and _basis_of_counts(stored) == _basis_of_counts(wanted):
        # Trust only decides which of two copies of a replica is counted.
        note_change(own.filter(duplicate_of__isnull=False), timezone.now())
        note_change(duplicates, timezone.now())
    else:
        withdraw(cluster.pk)
        note_change(own, BEGINNING)
        note_change(duplicates, BEGINNING)
    wanted.save()
    # A hub leaves findings to a managed cluster only while that can be trusted.
    if cluster.hub_id not in judged and cluster.hub and own.exists():
        mark_changed(cluster.hub, "policies")


def _basis_of_counts(membership: Membership) -> dict[str, Any]:
    return model_to_dict(membership, exclude=["is_trusted"])

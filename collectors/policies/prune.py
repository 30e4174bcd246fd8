"""This module applies retention. A template that still exists keeps its state and last message."""

from collections.abc import Iterator
from datetime import datetime

from django.db.models import Exists, OuterRef
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.fields import to_micros
from collectors.findings.validity import mark_changed
from collectors.policies.models import (
    Availability,
    Checkpoint,
    ComplianceEvent,
    Contribution,
    Downtime,
    Episode,
    Holder,
    ManagedVersion,
    Membership,
    Message,
    Pruning,
    Rollup,
    Span,
    StateInterval,
    Template,
)
from collectors.policies.records import BEGINNING
from collectors.policies.recount import note_change
from collectors.policies.rollups.ledger import withdraw
from collectors.policies.rollups.measures import BUCKET_MICROS, BUCKETS_A_DAY, LONGEST_RANGE
from collectors.storage.deleting import BATCH, delete_batch


def prune(cluster: Cluster, cutoff: datetime) -> int:
    templates = Template.objects.filter(cluster=cluster)
    availability = Availability.objects.filter(cluster=cluster, since__lt=cutoff)
    successors = availability.filter(name=OuterRef("name"), since__gt=OuterRef("since"))
    history = (
        Checkpoint.objects.filter(cluster=cluster, time__lt=cutoff),
        ComplianceEvent.objects.filter(cluster=cluster, time__lt=cutoff),
        *(it.objects.filter(cluster=cluster, end__lt=cutoff) for it in (Span, Episode, Downtime)),
        StateInterval.objects.filter(cluster=cluster, end__lt=cutoff),
    )
    unused = (
        Holder.objects.filter(cluster=cluster, seen_at__lt=cutoff, templates=None),
        availability.filter(Exists(successors)),
        availability.filter(available=False).exclude(name__in=templates.values("managed_cluster")),
        ManagedVersion.objects.filter(cluster=cluster, read_at__lt=cutoff).exclude(
            name__in=Availability.objects.filter(cluster=cluster).values("name")
        ),
        Message.objects.filter(
            ~Exists(ComplianceEvent.objects.filter(message=OuterRef("pk"))),
            ~Exists(Template.objects.filter(message=OuterRef("pk"))),
            cluster=cluster,
        ).exclude(pk__in=templates.exclude(quoted_message=None).values("quoted_message")),
    )
    deleted = (
        next(filter(None, map(delete_batch, history)), 0)
        or _forget_deleted(cluster, cutoff)
        or next(filter(None, map(delete_batch, unused)), 0)
    )
    if deleted:
        Pruning.objects.update_or_create(cluster=cluster, defaults={"until": cutoff})
    return deleted


def _forget_deleted(cluster: Cluster, cutoff: datetime) -> int:
    """Delete the templates that have been gone since the cutoff, and recount their replicas."""
    deleted = Template.objects.filter(cluster=cluster, gone=True, seen_at__lt=cutoff)
    replicas = dict(deleted.values_list("pk", "replica_key")[:BATCH])
    if replicas:
        Template.objects.filter(pk__in=replicas).delete()
        note_change(Template.objects.filter(replica_key__in=replicas.values()), BEGINNING)
        note_change(Template.objects.filter(duplicate_of=cluster.pk), timezone.now())
        withdraw([cluster.pk], replica_key__in=replicas.values())
        mark_changed(cluster, "policies")
    return len(replicas)


def sweep_rollups() -> Iterator[None]:
    """Delete the live clusters' rollups for the days that no range reaches any more."""
    day = to_micros(timezone.now() - LONGEST_RANGE) // BUCKET_MICROS // BUCKETS_A_DAY - 1
    live = Membership.objects.filter(captured_at=None)
    groups = {group for pair in live.values_list("group", "own_group") for group in pair if group}
    for rows in (
        Contribution.objects.filter(cluster__in=live.values("cluster"), day__lt=day),
        Rollup.objects.filter(group__in=groups, bucket__lt=day * BUCKETS_A_DAY),
    ):
        while delete_batch(rows):
            yield

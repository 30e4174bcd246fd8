"""Retention. A template that still exists keeps its state and latest message, however old."""

from datetime import datetime

from django.db.models import Exists, OuterRef

from collectors.clusters.models import Cluster
from collectors.policies.models import (
    Availability,
    ComplianceEvent,
    Episode,
    Holder,
    Message,
    Span,
    Template,
)
from collectors.storage.deleting import delete_batch


def prune(cluster: Cluster, cutoff: datetime) -> int:
    events = ComplianceEvent.objects.filter(cluster=cluster)
    templates = Template.objects.filter(cluster=cluster)
    availability = Availability.objects.filter(cluster=cluster, since__lt=cutoff)
    successors = availability.filter(name=OuterRef("name"), since__gt=OuterRef("since"))
    in_order = (
        events.filter(time__lt=cutoff),
        Span.objects.filter(cluster=cluster, end__lt=cutoff),
        Episode.objects.filter(cluster=cluster, end__lt=cutoff),
        templates.filter(gone=True, seen_at__lt=cutoff),
        Holder.objects.filter(cluster=cluster, seen_at__lt=cutoff, templates=None),
        availability.filter(Exists(successors)),
        availability.filter(available=False).exclude(name__in=templates.values("managed_cluster")),
        Message.objects.filter(
            ~Exists(ComplianceEvent.objects.filter(message=OuterRef("pk"))),
            ~Exists(Template.objects.filter(message=OuterRef("pk"))),
            cluster=cluster,
        ),
    )
    return next(filter(None, map(delete_batch, in_order)), 0)

"""A cluster is assessed again when one of its sources turns stale.

Every poll puts that time off. So it is kept on the cluster's visit, which each poll writes anyway,
and not on the assessments.
"""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from collectors.clusters.models import Cluster, Visit
from collectors.findings.validity import mark_outdated
from collectors.storage.bulk import ids_in


def turned_stale_by(time: datetime) -> set[int]:
    """Return the ids of the clusters whose assessments don't allow for a source that is stale."""
    return set(Visit.objects.filter(stale_at__lte=time).values_list("cluster", flat=True))


def mark_stale_clusters() -> bool:
    """Mark those clusters' assessments, and those of the clusters that they manage, as outdated."""
    if ids := turned_stale_by(now := timezone.now()):
        with transaction.atomic():
            affected = Cluster.objects.filter(Q(pk__in=ids_in(ids)) | Q(hub__in=ids_in(ids)))
            mark_outdated(affected.only("pk"))
            Visit.objects.filter(cluster__in=ids_in(ids), stale_at__lte=now).update(stale_at=None)
    return bool(ids)


def expect_staleness(clusters: Sequence[Cluster]) -> None:
    """Note when each cluster's next source turns stale. The clusters come from `with_sources`."""
    by_id = {cluster.pk: cluster for cluster in clusters}
    visits = Visit.objects.filter(cluster__in=ids_in(by_id))
    for pk, expected in list(visits.values_list("cluster", "stale_at")):
        fresh = (it for it in by_id[pk].statuses.values() if not it.is_overdue)
        time = min(filter(None, (status.overdue_at for status in fresh)), default=None)
        if time and (expected is None or time < expected):
            visits.filter(cluster=pk, stale_at=expected).update(stale_at=time)

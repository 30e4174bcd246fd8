from collections.abc import Sequence
from datetime import timedelta

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from collectors.clusters.models import Cluster, Gap, State
from collectors.events.models import Event
from dashboard.summary import Summary, Tone

RECENT = timedelta(hours=1)


def summaries(clusters: Sequence[Cluster]) -> dict[int, Summary]:
    """The warnings last seen in each cluster's last hour. A zero counts only if it was watched."""
    since = timezone.now() - RECENT
    warnings = Event.objects.filter(type="Warning").values_list("cluster").annotate(Count("pk"))
    counts: dict[int, int | None] = dict(warnings.filter(last_seen__gte=since).order_by())
    snapshots = Cluster.objects.filter(pk__in=[it.pk for it in clusters if it.is_snapshot])
    counts.update(_snapshot_counts(snapshots))
    gaps = Gap.objects.filter(Q(source="events", end__gte=since) | Q(source="files"))
    patchy = set(gaps.values_list("cluster", flat=True))
    return {it.pk: _summary(it, counts.get(it.pk), it.pk in patchy) for it in clusters}


def _snapshot_counts(snapshots: QuerySet[Cluster]) -> dict[int, int | None]:
    """None for a snapshot that has no events at all."""
    found = list(
        snapshots.annotate(has_events=Exists(Event.objects.filter(cluster=OuterRef("pk"))))
    )
    last_hours = Q(pk=None)
    for cluster in found:
        last_hours |= Q(cluster=cluster, last_seen__gte=cluster.now() - RECENT)
    warnings = Event.objects.filter(last_hours, type="Warning").values_list("cluster")
    counts = dict(warnings.annotate(Count("pk")).order_by()) if found else {}
    return {it.pk: counts.get(it.pk, 0) if it.has_events else None for it in found}


def _summary(cluster: Cluster, count: int | None, has_gap: bool) -> Summary:
    url = f"/events/?cluster={cluster.name}&type=Warning&range=1h"
    source = cluster.health.get("events")
    if cluster.is_snapshot:
        doubt = "No events in its files" if count is None else "Read in part" if has_gap else ""
    elif source is None or source.state != State.OK:
        doubt = str((source.state if source else State.PENDING).label)
    else:
        doubt = "Paused" if cluster.paused else "Gap in collection" if has_gap else ""
    scope = "In the listed namespaces" if cluster.namespaces else ""
    if count:
        text = f"{'At least ' if doubt else ''}{count:,} warning{'s' * (count != 1)}"
        return Summary(Tone.WARN, text, url, doubt or scope, weight=count)
    if doubt:
        return Summary(Tone.UNKNOWN, "Unknown", url, doubt)
    return Summary(Tone.OK, "None", url, scope)

"""Counts the warnings of each cluster's last hour. A zero counts only if that hour was watched."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import Count, Min, Q
from django.utils import timezone

from collectors.clusters.models import Cluster, Gap
from collectors.events.models import Event
from collectors.formats.formatting import counted
from collectors.subjects.judgement import Judgement
from collectors.subjects.summary import Summary, Tone

RECENT = timedelta(hours=1)
# On a noisy cluster a warning leaves the hour every second, and that needn't be followed exactly.
RECOUNT_AT_MOST_EVERY = timedelta(seconds=30)


def judge(clusters: Sequence[Cluster]) -> dict[int, Judgement]:
    last_hours = [Q(cluster=each, last_seen__gte=each.now() - RECENT) for each in clusters]
    warnings = Event.objects.filter(Q(*last_hours, _connector=Q.OR), type="Warning")
    rows = warnings.values_list("cluster").annotate(Count("pk"), Min("last_seen")).order_by()
    counts = {cluster: (count, oldest) for cluster, count, oldest in rows}
    gaps = Gap.objects.filter(cluster__in=clusters, source="events")
    recent_gaps = gaps.filter(end__gte=timezone.now() - RECENT).order_by("end")
    gap_ends = dict(recent_gaps.values_list("cluster", "end"))
    return {
        cluster.pk: _judgement(
            cluster, *counts.get(cluster.pk, (0, None)), gap_ends.get(cluster.pk)
        )
        for cluster in clusters
    }


def _judgement(
    cluster: Cluster, count: int, oldest: datetime | None, gap_end: datetime | None
) -> Judgement:
    valid_until = None
    if not cluster.is_snapshot and (
        first_to_leave := min(filter(None, [oldest, gap_end]), default=None)
    ):
        valid_until = max(first_to_leave + RECENT, timezone.now() + RECOUNT_AT_MOST_EVERY)
    return Judgement(_summary(cluster, count, gap_end is not None), valid_until=valid_until)


def _summary(cluster: Cluster, count: int, has_gap: bool) -> Summary:
    url = f"/events/?cluster={cluster.name}&type=Warning&range=1h"
    gap = "Gap in collection" if has_gap else ""
    if count:
        text = f"{'At least ' if gap else ''}{counted(count, 'warning')}"
        return Summary(Tone.WARN, text, url, gap, weight=count)
    if gap:
        return Summary(Tone.UNKNOWN, "Unknown", url, gap)
    if cluster.is_snapshot and not cluster.events.exists():
        return Summary(Tone.UNKNOWN, "Unknown", url, "No events in its files")
    return Summary(Tone.OK, "None", url)

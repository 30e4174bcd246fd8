"""The judge counts each cluster's warnings of the last hour, and finds those that stand out."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, Min, Q
from django.utils import timezone

from collectors.clusters.models import Cluster, Gap
from collectors.clusters.trust import Level
from collectors.events.lane import WarningChanges
from collectors.events.models import Event, Sighting
from collectors.events.present import SAME_CAPTURE, presents_of
from collectors.findings.models import LONG_AGO, Assessment
from collectors.formats.formatting import counted
from collectors.subjects.judgement import Judgement
from collectors.subjects.summary import Summary, Tone

RECENT = timedelta(hours=1)
# On a noisy cluster a warning leaves the hour every second, and that needn't be followed exactly.
RECOUNT_AT_MOST_EVERY = timedelta(seconds=30)
# After an outage, the timeline gains the new and bursting warnings of this long.
CATCH_UP = timedelta(hours=24)
# A reporter may hold an event's repeats back for this long.
WRITTEN_LATE = timedelta(minutes=35)


@dataclass
class _LastHour:
    start: datetime
    warnings: int = 0
    oldest_warning: datetime | None = None
    gap_end: datetime | None = None


def judge(clusters: Sequence[Cluster]) -> dict[int, Judgement]:
    hours = {
        pk: _LastHour((present - RECENT).replace(microsecond=0))
        for pk, present in presents_of(clusters).items()
    }
    in_hour = [Q(cluster=pk, last_seen__gte=hour.start) for pk, hour in hours.items()]
    warnings = Event.objects.filter(Q(*in_hour, _connector=Q.OR), type="Warning")
    for pk, *found in warnings.values_list("cluster").annotate(Count("pk"), Min("last_seen")):
        hours[pk].warnings, hours[pk].oldest_warning = found
    gaps = Gap.objects.filter(cluster__in=clusters, source="events")
    recent_gaps = gaps.filter(end__gte=timezone.now() - RECENT).order_by("end")
    for pk, end in recent_gaps.values_list("cluster", "end"):
        hours[pk].gap_end = end
    starts = _scan_starts(clusters)
    return {
        it.pk: Judgement(
            _summary(it, hours[it.pk]),
            valid_until=_valid_until(it, hours[it.pk]),
            store=WarningChanges(it, starts[it.pk]).store if it.pk in starts else lambda: None,
        )
        for it in clusters
    }


def _scan_starts(clusters: Sequence[Cluster]) -> dict[int, datetime]:
    """Return the time from which to look for new and bursting warnings, if there are any since.

    While polls keep up, only the time since the last judgement can have gained events.
    """
    starts = {it.pk: LONG_AGO if it.is_snapshot else it.now() - CATCH_UP for it in clusters}
    live = [cluster.pk for cluster in clusters if not cluster.is_snapshot]
    kept_up = Assessment.objects.filter(subject="events", trust_level__lt=Level.STALE)
    for pk, assessed_at in kept_up.filter(cluster__in=live).values_list("cluster", "assessed_at"):
        starts[pk] = max(starts[pk], assessed_at - WRITTEN_LATE)
    since = [Q(cluster=pk, last_seen__gte=start) for pk, start in starts.items()]
    seen = Sighting.objects.filter(Q(*since, _connector=Q.OR), pattern__problem=True)
    return {pk: starts[pk] for pk in seen.values_list("cluster", flat=True).distinct()}


def _valid_until(cluster: Cluster, hour: _LastHour) -> datetime | None:
    first_to_leave = min(filter(None, [hour.oldest_warning, hour.gap_end]), default=None)
    if cluster.is_snapshot or not first_to_leave:
        return None
    return max(first_to_leave + RECENT, timezone.now() + RECOUNT_AT_MOST_EVERY)


def _summary(cluster: Cluster, hour: _LastHour) -> Summary:
    # The link names the start of the counted hour, so that its page shows the same number.
    times = f"since={hour.start:%Y-%m-%dT%H:%M:%SZ}" if hour.warnings else "range=1h"
    url = f"/events/?cluster={cluster.name}&type=Warning&{times}"
    detail = "Gap in collection" if hour.gap_end else ""
    if cluster.is_snapshot and cluster.now() - (end := hour.start + RECENT) > SAME_CAPTURE:
        detail = f"Its events end {end:%Y-%m-%d %H:%M} UTC"
    if hour.warnings:
        text = f"{'At least ' if hour.gap_end else ''}{counted(hour.warnings, 'warning')}"
        return Summary(Tone.WARN, text, url, detail, weight=hour.warnings)
    if hour.gap_end:
        return Summary(Tone.UNKNOWN, "Unknown", url, detail)
    if cluster.is_snapshot and not cluster.events.exists():
        return Summary(Tone.UNKNOWN, "Unknown", url, "No events in its files")
    return Summary(Tone.OK, "None", url, detail)

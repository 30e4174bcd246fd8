"""This says what each lane's data rests on, when it is missing, and why a lane is empty."""

from copy import copy
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Q
from django.utils import timezone
from django.utils.functional import cached_property

from collectors.clusters.models import Gap, State
from collectors.clusters.trust import trust_in, with_sources
from collectors.findings.models import Lane
from collectors.health.sources import SOURCE_OF
from collectors.objects.kinds import CLUSTER_VERSION, NODE, POOL, Kind
from collectors.objects.models import Listing
from collectors.policies.models import Template
from collectors.storage.bulk import ids_in
from collectors.upgrades.kinds import OPERATOR, POD
from dashboard.timeline.window import Window
from dashboard.web.gaps import Unseen, joined_gaps


class LaneInfo(NamedTuple):
    title: str
    sources: tuple[str, ...] = ()
    # A snapshot has nothing for the lane unless its files held this kind.
    kind: Kind | None = None


LANES = {
    Lane.VERSION: LaneInfo("Version", ("version", SOURCE_OF[CLUSTER_VERSION]), CLUSTER_VERSION),
    Lane.OPERATORS: LaneInfo("Operators", (SOURCE_OF[OPERATOR],), OPERATOR),
    Lane.POOLS: LaneInfo("Pools", (SOURCE_OF[POOL],), POOL),
    Lane.NODES: LaneInfo("Nodes", (SOURCE_OF[NODE],), NODE),
    Lane.CONTAINERS: LaneInfo("Containers", ("pods",), POD),
    Lane.ALERTS: LaneInfo("Alerts"),
    Lane.POLICIES: LaneInfo("Policies", ("policies",)),
    Lane.WARNINGS: LaneInfo("Warnings", ("events",)),
    Lane.FINDINGS: LaneInfo("Findings"),
}
SOURCES = [source for info in LANES.values() for source in info.sources]


class Evidence:
    def __init__(self, window: Window) -> None:
        self.window = window
        # Copies are loaded, as the view may still need the statuses of other sources.
        self.clusters = with_sources(map(copy, window.places.clusters), *SOURCES)

    def gaps(self, lane: Lane) -> list[Unseen]:
        since, until, sources = self.window.since, self.window.until, LANES[lane].sources
        gaps = joined_gaps(self.clusters, sources, since, until) if sources else []
        added = [it.created_at for it in self.clusters if not it.is_snapshot]
        is_polled = lane != Lane.ALERTS and len(added) == len(self.clusters)
        if is_polled and added and since < min(added):
            why = "Not watched yet. Only what the objects still told of this time is known."
            gaps.append(Unseen(since, min(*added, until), why))
        if (early := self._before_first_recording) and since < early.end:
            gaps.append(Unseen(since, min(early.end, until), early.reason))
        if (kept := self._kept_since) and since < kept:
            why = "Retention has deleted the changes of this time, but for states that still hold."
            gaps.append(Unseen(since, min(kept, until), why))
        return sorted(gaps)

    def why_unread(self, lane: Lane) -> str:
        """Say why one cluster's lane isn't read at all, if that is so."""
        info, [cluster, *others] = LANES[lane], self.clusters
        if others or not info.sources:
            return ""
        if cluster.is_snapshot:
            return "" if self._is_in_files(lane) else "Not in the files."
        status = cluster.statuses.get(info.sources[0])
        return status.explanation if status and status.state == State.NOT_INSTALLED else ""

    def why_empty(self, lane: Lane) -> str:
        """Say why a lane has nothing. It claims "No changes" only if they would have been seen."""
        info, [cluster, *others] = LANES[lane], self.clusters
        if lane == Lane.ALERTS:
            return "None known. Only a must-gather tells of alerts."
        if others or not info.sources:
            return "No changes are stored."
        if cluster.is_snapshot:
            early = self._before_first_recording
            none = f"None known. {early.reason}" if early else "No changes in the files."
            return self.why_unread(lane) or none
        if not (trust := trust_in(cluster, info.sources)).is_complete:
            return f"None known. {trust.brief}."
        whole = "No changes in the time that was seen." if self.gaps(lane) else "No changes."
        return self.why_unread(lane) or whole

    def _is_in_files(self, lane: Lane) -> bool:
        [cluster], kind = self.clusters, LANES[lane].kind
        if kind:
            return kind.name in self._kinds_read
        if lane == Lane.WARNINGS:
            return cluster.events.exists()
        held = Q(cluster=cluster)
        for hub, name in self.window.places.on_hubs:
            held |= Q(cluster=hub, managed_cluster=name)
        return Template.objects.filter(held).exists()

    @cached_property
    def _kinds_read(self) -> set[str]:
        return set(Listing.objects.filter(cluster=self.clusters[0]).values_list("kind", flat=True))

    @cached_property
    def _before_first_recording(self) -> Gap | None:
        """An upgrade from a release without a timeline gives each cluster this gap."""
        ids = ids_in([cluster.pk for cluster in self.clusters])
        return Gap.objects.filter(cluster__in=ids, source="timeline").order_by("end").last()

    @cached_property
    def _kept_since(self) -> datetime | None:
        """Return the time before which retention applies to any of the clusters."""
        days = [it.retention_days for it in self.clusters if not it.is_snapshot]
        # The extra minute keeps a retention of one day from shading the start of a 24-hour range.
        return timezone.now() - timedelta(days=min(days), minutes=1) if days else None

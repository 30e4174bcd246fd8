"""This says what each lane's data rests on, when it is missing, and why a lane is empty."""

from copy import copy
from typing import NamedTuple

from django.utils.functional import cached_property

from collectors.clusters.models import Cluster, State
from collectors.clusters.trust import trust_in, with_sources
from collectors.findings.models import Lane
from collectors.health.sources import SOURCE_OF
from collectors.objects.kinds import CLUSTER_VERSION, NODE, POOL, Kind
from collectors.objects.models import Listing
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
        if sources and added and len(added) == len(self.clusters) and since < min(added):
            why = "Not watched yet. Only what the objects still told of this time is known."
            gaps.append(Unseen(since, min(*added, until), why))
        return sorted(gaps)

    def why_empty(self, lane: Lane) -> str:
        """Say why a lane has nothing. It claims "No changes" only if they would have been seen."""
        info, [cluster, *others] = LANES[lane], self.clusters
        if lane == Lane.ALERTS:
            return "None known. Only a must-gather tells of alerts."
        if others or not info.sources:
            return "No changes are stored."
        if cluster.is_snapshot:
            is_read = info.kind is None or info.kind.name in self._kinds_read
            return "No changes in the files." if is_read else "Not in the files."
        return self._why_not_polled(cluster, info) or "No changes."

    def _why_not_polled(self, cluster: Cluster, info: LaneInfo) -> str:
        if not (trust := trust_in(cluster, info.sources)).is_complete:
            return f"None known. {trust.brief}."
        status = cluster.statuses.get(info.sources[0])
        return status.explanation if status and status.state == State.NOT_INSTALLED else ""

    @cached_property
    def _kinds_read(self) -> set[str]:
        return set(Listing.objects.filter(cluster=self.clusters[0]).values_list("kind", flat=True))

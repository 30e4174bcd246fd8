"""This module selects the stored rollups that both the cluster list and the worklist show."""

from collections import Counter
from typing import Any, Literal

from django.db.models import Count, Q
from pydantic import Field

from collectors.clusters.models import ClusterQuerySet
from collectors.findings.answers import PAGE_SECONDS, bring_up_to_date
from collectors.findings.models import Assessment
from collectors.findings.validity import current
from collectors.removals.models import VerdictRollup, holding_for
from collectors.removals.readiness.verdict import Outcome
from collectors.subjects.registry import subjects
from dashboard.removals.pages import target_menu
from dashboard.removals.params import FleetParams, Search

PAGE_SIZE = 50


class ListParams(FleetParams):
    q: Search = ""
    page: int = Field(1, ge=1)
    format: Literal["csv"] | None = None


def current_rollups(clusters: ClusterQuerySet, subject: str, position: int, *, waits: bool) -> Q:
    """Judge what is outdated, and match the rollups for this target that are then current."""
    rollups = holding_for(position) & Q(cluster__in=clusters.values("pk"))
    if bring_up_to_date(clusters, subject, seconds=float("inf") if waits else PAGE_SECONDS):
        up_to_date = Assessment.objects.filter(current([subjects[subject]]))
        rollups &= Q(cluster__in=up_to_date.values("cluster"))
    return rollups


class Fleet:
    """`rollups` matches the current rows of either table, and `outcomes` counts the clusters."""

    def __init__(self, clusters: ClusterQuerySet, params: ListParams) -> None:
        self.clusters, self.params = clusters, params
        self.rollups = current_rollups(
            clusters, "removals", params.position, waits=bool(params.format)
        )
        groups = VerdictRollup.objects.filter(self.rollups).values_list(
            "outcome", "minor", "is_openshift"
        )
        self.outcomes: Counter[Outcome] = Counter()
        self._running = set()
        for outcome, minor, is_openshift, count in groups.annotate(Count("cluster")):
            self.outcomes[Outcome(outcome)] += count
            self._running.add((minor, is_openshift))
        self.size = clusters.count()
        self.unassessed = max(0, self.size - self.outcomes.total())

    @property
    def context(self) -> dict[str, Any]:
        """Return what the templates of both lists need."""
        return {
            "params": self.params,
            "clusters": self.clusters,
            "size": self.size,
            "unassessed": self.unassessed,
            "outcomes": {outcome.name.lower(): self.outcomes[outcome] for outcome in Outcome},
            "targets": target_menu(self.params, self._running),
        }

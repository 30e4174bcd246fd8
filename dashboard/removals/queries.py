"""Readiness for the pages, their downloads, the API and the command."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple

from django.db.models import QuerySet
from pydantic import AfterValidator, Field

from collectors.clusters.models import Cluster
from collectors.clusters.trust import with_sources
from collectors.formats.releases import Minor, parse_target
from collectors.removals.readiness.verdict import Readiness, assess
from collectors.removals.store.evidence import evidence_of
from dashboard.web.params import Params


def _release(text: str) -> str:
    parse_target(text)
    return text


class TargetParams(Params):
    target: Annotated[str, AfterValidator(_release)] | None = Field(
        None, description="Kubernetes (1.26) or OpenShift (4.13). By default, the next minor."
    )

    @property
    def release(self) -> Minor | None:
        return parse_target(self.target) if self.target else None


class FleetParams(TargetParams):
    cluster: list[str] = []

    def clusters(self, user: Any) -> QuerySet[Cluster]:
        visible = Cluster.objects.visible_to(user)
        return visible.filter(name__in=self.cluster) if self.cluster else visible


class Assessed(NamedTuple):
    cluster: Cluster
    readiness: Readiness

    @property
    def later(self) -> list[Readiness]:
        """The two releases after the target, which an EUS jump may reach at once."""
        target = self.readiness.target
        releases = [target.next, target.next.next] if target else []
        return [assess(self.readiness.evidence, release) for release in releases]


def assessed(visible: QuerySet[Cluster], target: Minor | None = None) -> list[Assessed]:
    clusters = with_sources(visible)
    pairs = zip(clusters, evidence_of(clusters), strict=True)
    return [Assessed(cluster, assess(evidence, target)) for cluster, evidence in pairs]


def upcoming(rows: Sequence[Assessed]) -> list[tuple[str, str]]:
    """Targets to offer, as value and label: each cluster's next six releases."""
    names: dict[Minor, set[str]] = defaultdict(set)
    for _, readiness in rows:
        release = readiness.evidence.next_release
        for _ in range(6):
            if release:
                names[release] |= {str(release), readiness.evidence.name(release)}
                release = release.next
    return [(str(release), " / ".join(sorted(names[release]))) for release in sorted(names)]


Sorts = dict[str, Callable[[Any], Any]]

CLUSTER_SORTS: Sorts = {
    "verdict": lambda row: (row.readiness.verdict.rank, -len(row.readiness.blocking)),
    "cluster": lambda row: row.cluster.name,
    "version": lambda row: row.cluster.minor or (),
}
FINDING_SORTS: Sorts = {
    "standing": lambda finding: finding.rank,
    "api": lambda finding: str(finding.api),
    "removed_in": lambda finding: finding.removed_in or (),
    "requests": lambda finding: finding.requests,
    "last_call": lambda finding: finding.last_call.timestamp() if finding.last_call else 0,
}

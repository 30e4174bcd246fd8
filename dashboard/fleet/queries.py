"""These queries filter and rank the fleet, from the stored assessments."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from django.db.models import (
    Case,
    Count,
    F,
    IntegerField,
    Max,
    OuterRef,
    Q,
    Sum,
    Value,
    When,
)
from django.db.models.functions import Coalesce, Greatest
from django.db.models.lookups import Exact, GreaterThanOrEqual, LessThan
from pydantic import Field

from collectors.clusters.models import Cluster, ClusterQuerySet
from collectors.findings.answers import in_doubt
from collectors.findings.models import Assessment
from collectors.findings.validity import current
from collectors.subjects.registry import subjects
from collectors.subjects.summary import Tone
from dashboard.fleet.facets import HEALTH, TITLES, VERDICT
from dashboard.web.choices import one_of
from dashboard.web.cluster_filter import ClusterParams

# In `?sort=`, the column of the `sources` subject is called `status`, so that old links work.
COLUMNS = {
    "status" if it.name == "sources" else it.name: it for it in subjects.values() if it.column
}
SHOWN = [subject.name for subject in COLUMNS.values()]
_NOT_SHOWN = [name for name in subjects if name not in SHOWN]
# The upgrade column was once the removals subject's, and links to that sort still work.
_SORTED_BY = COLUMNS | {"removals": COLUMNS["upgrades"]}
SORTS = ["worst", "cluster", "version", *_SORTED_BY]


class FleetParams(ClusterParams):
    q: str = ""
    hub: str = ""
    health: Annotated[str, one_of(HEALTH.values)] | None = None
    verdict: Annotated[str, one_of(VERDICT.values)] | None = None
    version: str | None = None
    # This is the key of the label to group by.
    group: str = Field("", max_length=320)
    show: Literal["attention", "unknown"] | None = None
    doubt: Annotated[str, one_of(["any", *subjects])] | None = None
    sort: Annotated[str, one_of(SORTS, "Sort by", "-")] = "-worst"
    page: int = Field(1, ge=1)

    @property
    def facets(self) -> dict[str, str]:
        """Return the chosen value of each facet that has one."""
        return {name: value for name in TITLES if (value := getattr(self, name))}

    def searched(self, user: Any) -> ClusterQuerySet:
        """Return the clusters that match by name, label and hub, whatever their assessments say."""
        clusters, text = self.clusters(user), self.q.strip()
        if self.hub:
            clusters = clusters.filter(
                hub__in=Cluster.objects.visible_to(user).filter(name=self.hub)
            )
        return clusters.filter(name__icontains=text) if text else clusters

    def matching(self, user: Any) -> ClusterQuerySet:
        """Return the clusters that match all but `show` and the facets."""
        clusters = self.searched(user)
        return clusters.filter(in_doubt(*{self.doubt} - {"any"})) if self.doubt else clusters


def show_column(is_up_to_date: bool) -> Coalesce:
    """Return the value of `?show=` that lists each cluster, or "" if all is well with it."""
    worst = Max("trusted_tone")
    is_unknown = Q(Exact(worst, Tone.UNKNOWN.value))
    if not is_up_to_date:
        is_unknown |= Q(LessThan(Count("cluster", filter=current()), len(SHOWN)))
    show = Case(
        When(GreaterThanOrEqual(worst, Tone.WARN.value), then=Value("attention")),
        When(is_unknown, then=Value("unknown")),
        default=Value(""),
    )
    own = Assessment.objects.filter(cluster=OuterRef("pk")).exclude(subject__in=_NOT_SHOWN)
    return Coalesce(own.values("cluster").annotate(show=show).values("show"), Value("unknown"))


@dataclass(frozen=True)
class Ranking:
    """Some clusters, and whether all of their assessments are known to be current."""

    clusters: ClusterQuerySet
    is_up_to_date: bool

    def ids_in_order(self, sort: str, show: str | None) -> Any:
        """Return a query of the clusters' ids. Clusters that tie are in order of name."""
        clusters = self.clusters
        if show:
            clusters = clusters.filter(Exact(show_column(self.is_up_to_date), show))
        keys = {f"key{n}": key for n, key in enumerate(self._keys(sort.removeprefix("-")))}
        order = [f"-{name}" if sort.startswith("-") else name for name in keys]
        # Naming the columns first makes the database group by them alone.
        ranked = clusters.values("name", "pk").annotate(**keys).order_by(*order, "name")
        return ranked.values_list("pk", flat=True)

    def _keys(self, sort: str) -> list[Any]:
        if sort == "cluster":
            return [F("name")]
        if sort == "version":
            return [_version_rank(self.clusters)]
        tone: Any = F("assessments__trusted_tone")
        if not self.is_up_to_date:
            valid = Q(assessments__in=Assessment.objects.filter(current()))
            outdated = Greatest(Coalesce(tone, 0), Tone.UNKNOWN.value)
            tone = Case(When(valid, then=tone), default=outdated, output_field=IntegerField())
        if sort == "worst":
            # Each tone outweighs any number of the next, so the worst decides, then the second.
            scores = Value(1).bitleftshift(tone * 4)
            shown = Q(assessments__subject__in=SHOWN)
            unassessed = len(SHOWN) << (Tone.UNKNOWN.value * 4)
            return [
                Sum(scores, filter=shown, default=unassessed),
                Sum("assessments__weight", filter=shown, default=0),
            ]
        own = Q(assessments__subject=_SORTED_BY[sort].name)
        return [
            Max(tone, filter=own, default=Tone.UNKNOWN.value),
            Max("assessments__weight", filter=own, default=0),
        ]


def _version_rank(clusters: ClusterQuerySet) -> Case:
    """Versions are stored as text, so the few that occur are put in order here."""
    columns = "kubernetes_version", "openshift_version"
    by_minor: defaultdict[tuple[int, ...], Q] = defaultdict(Q)
    for versions in clusters.order_by().values(*columns).distinct():
        by_minor[tuple(Cluster(**versions).minor or ())] |= Q(**versions)
    ranks = (When(by_minor[minor], then=rank) for rank, minor in enumerate(sorted(by_minor)))
    return Case(*ranks, default=0)

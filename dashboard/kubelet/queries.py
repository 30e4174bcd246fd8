"""These parameters filter and sort the stored kubelet rows, for the pages, the CSV and the API."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, TypeVar

from django.db.models import Count, F, Model, OrderBy, Q, QuerySet, Sum
from pydantic import Field

from collectors.clusters.models import Cluster
from collectors.kubelet.models import ClusterRow, FindingRow, PoolRow
from collectors.manifests.report import Effect
from collectors.subjects.judgement import Severity
from dashboard.kubelet.drift import having
from dashboard.web.choices import one_of
from dashboard.web.cluster_filter import ClusterParams

Row = TypeVar("Row", bound=Model)
SeverityName = Literal["error", "warning"]

FINDING_SORTS = {
    "effect": ["effect_rank"],
    "config": ["cluster_name", "config"],
    "field": ["field"],
}
POOL_SORTS = {
    "trouble": ["trouble_rank"],
    "cluster": ["cluster_name"],
    "pool": ["name"],
    "nodes": ["machines"],
}
NAMED_CLUSTERS = 5  # A notice names this many clusters, and counts the rest.


class FleetParams(ClusterParams):
    q: str = Field("", max_length=200, description="Words that must all occur in a row.")

    def rows(self, model: type[Row], user: Any) -> QuerySet[Row]:
        """Return the rows of the chosen clusters that this user may see."""
        rows = model._default_manager.all()
        return rows if self.is_whole_fleet(user) else rows.filter(cluster__in=self.clusters(user))

    def search(self, *columns: str) -> Q:
        found = Q()
        for word in self.q.split():
            found &= Q(*((f"{column}__icontains", word) for column in columns), _connector=Q.OR)
        return found


class FindingParams(FleetParams):
    severity: list[SeverityName] = []
    effect: list[Effect] = []
    rule: list[str] = []
    config: list[str] = Field([], description="A KubeletConfig's name.")

    @property
    def is_filtered(self) -> bool:
        return bool(self.severity or self.effect or self.rule or self.config or self.q.strip())

    def findings(self, user: Any) -> QuerySet[FindingRow]:
        rows = self.rows(FindingRow, user)
        if self.severity:
            rows = rows.filter(
                effect_rank__in=[it.rank for it in Effect if it.severity in self.severity]
            )
        if self.effect:
            rows = rows.filter(effect_rank__in=[effect.rank for effect in self.effect])
        if self.rule:
            rows = rows.filter(rule__in=self.rule)
        if self.config:
            rows = rows.filter(config__in=self.config)
        return rows.filter(self.search("cluster_name", "config", "field", "rule", "message"))


class FindingsPageParams(FindingParams):
    sort: Annotated[str, one_of(FINDING_SORTS, "Sort by", "-")] = "effect"
    page: int = 1
    format: Literal["csv"] | None = None

    @property
    def order(self) -> list[OrderBy | str]:
        return _order(self.sort, FINDING_SORTS, "cluster_name", "config", "field", "rule", "pk")


class PoolParams(FleetParams):
    pool: str = Field("", description="A MachineConfigPool's name.")
    setting: str = Field("", description="Only the pools in which this setting has `value`.")
    value: str = ""

    def pools(self, user: Any) -> QuerySet[PoolRow]:
        rows = self.rows(PoolRow, user).filter(self.search("cluster_name", "name", "winner"))
        rows = rows.filter(name=self.pool) if self.pool else rows
        return having(rows, self.setting, self.value) if self.setting else rows


class PoolsPageParams(PoolParams):
    sort: Annotated[str, one_of(POOL_SORTS, "Sort by", "-")] = "trouble"
    page: int = 1

    @property
    def is_filtered(self) -> bool:
        return bool(self.pool or self.setting or self.q.strip())

    @property
    def order(self) -> list[OrderBy | str]:
        return _order(self.sort, POOL_SORTS, "cluster_name", "name")


def _order(
    sort: str, sorts: Mapping[str, Sequence[str]], *tie_breakers: str
) -> list[OrderBy | str]:
    columns, sign = sorts[sort.removeprefix("-")], "-" * sort.startswith("-")
    first: list[OrderBy | str] = [sign + column for column in columns]
    if columns == ["machines"]:  # An unknown size sorts as the smallest, on both databases.
        first = [
            F("machines").desc(nulls_last=True) if sign else F("machines").asc(nulls_first=True)
        ]
    return [*first, *(column for column in tie_breakers if column not in columns)]


def count_by_severity(rows: QuerySet[FindingRow]) -> dict[str, int]:
    by_rank = dict(rows.values_list("effect_rank").annotate(count=Count("*")).order_by())
    return {
        severity.value: sum(by_rank.get(it.rank, 0) for it in Effect if it.severity is severity)
        for severity in (Severity.ERROR, Severity.WARNING)
    }


def coverage(rows: QuerySet[ClusterRow]) -> dict[str, Any]:
    """Return how many configs were checked, and what was lacking, with the first few examples."""
    lacking = Q(lacks_configs=True)
    totals: dict[str, Any] = rows.aggregate(
        configs=Sum("config_count", default=0),
        not_checked_total=Sum("not_checked_count", default=0),
        lacking_total=Count("pk", filter=lacking),
    )
    if totals["lacking_total"]:
        named = Cluster.objects.filter(pk__in=rows.filter(lacking).values("pk"))
        totals["lacking"] = list(named[:NAMED_CLUSTERS])
        totals["more_lacking"] = totals["lacking_total"] - len(totals["lacking"])
    if totals["not_checked_total"]:
        skipping = rows.filter(not_checked_count__gt=0).order_by("pk")
        first = list(skipping.values_list("cluster__name", "not_checked")[:NAMED_CLUSTERS])
        # One cluster's page shows them all, and the fleet's only the first few of each cluster.
        most = None if len(first) == 1 else 5
        totals["not_checked"] = [(name, *item) for name, items in first for item in items[:most]]
        totals["more_not_checked"] = totals["not_checked_total"] - len(totals["not_checked"])
    return totals

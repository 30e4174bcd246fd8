"""These are the query parameters of the policy pages."""

from datetime import timedelta
from typing import Annotated, Literal

from django.db.models import Q, QuerySet, TextField, Value
from django.db.models.functions import Concat, StrIndex
from django.db.models.lookups import GreaterThan
from pydantic import Field, StringConstraints, field_validator

from collectors.policies.models import Template
from collectors.policies.models.templates import policy_key_of
from collectors.policies.records import Origin
from collectors.policies.states import State
from collectors.policies.window import Window
from collectors.storage.bulk import ids_in
from dashboard.policies.churn import SORTS
from dashboard.policies.doubts import Doubts
from dashboard.web.cluster_filter import ClusterParams
from dashboard.web.params import Time

RANGES = {
    "1h": ("the last hour", timedelta(hours=1)),
    "6h": ("the last 6 hours", timedelta(hours=6)),
    "24h": ("the last 24 hours", timedelta(days=1)),
    "7d": ("the last 7 days", timedelta(days=7)),
    "30d": ("the last 30 days", timedelta(days=30)),
    "all": ("all that is kept", None),
}
# Every link and form on these pages passes on the time, and most pass on the clusters too.
TIME_PARAMETERS = "range", "since", "until"
CLUSTER_PARAMETERS = "cluster", "label", "managed_cluster"

Typed = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]


def lists_any(column: str, values: list[str]) -> Q:
    """Match the templates that have any of these values as a line of the column."""
    lines = Concat(Value("\n"), column, Value("\n"), output_field=TextField())
    places = (StrIndex(lines, Value(f"\n{it}\n")) for it in values)
    return Q(*(GreaterThan(it, 0) for it in places), _connector=Q.OR)


def named(policies: list[str]) -> Q:
    """Match the templates of the policies that have these names, whatever their origin."""
    keys = [policy_key_of(origin, policy) for origin in Origin for policy in policies]
    return Q(policy_key__in=ids_in(keys)) if keys else Q()


class PlaceParams(ClusterParams):
    managed_cluster: list[Typed] = Field([], description="The cluster that a policy applies to.")

    def narrow(self, templates: QuerySet[Template]) -> QuerySet[Template]:
        if not (names := [name for name in self.managed_cluster if name]):
            return templates
        about_itself = Q(managed_cluster="", cluster__name__in=names)
        either = templates.filter(managed_cluster__in=["", *names])
        return either.filter(Q(managed_cluster__in=names) | about_itself)


class WindowParams(PlaceParams):
    range: Literal["1h", "6h", "24h", "7d", "30d", "all"] = "24h"
    since: Time | None = None
    until: Time | None = None
    page: int = Field(1, ge=1)

    def window(self) -> Window:
        return Window(RANGES[self.range][1], self.since, self.until)

    @property
    def period(self) -> str:
        return "the chosen time" if self.since or self.until else RANGES[self.range][0]


class ChurnParams(WindowParams):
    q: Typed = ""
    state: list[State] = []
    severity: list[Literal["critical", "high", "medium", "low", "info"]] = []
    standard: list[str] = []
    sort: str = "-worst"
    # This names the policy whose clusters are listed under it.
    open: str = ""
    format: Literal["csv"] | None = None

    @field_validator("sort")
    @classmethod
    def _is_a_column(cls, sort: str) -> str:
        if sort.removeprefix("-") not in SORTS:
            raise ValueError(f"Sort by one of: {', '.join(SORTS)}")
        return sort

    @property
    def is_narrowed(self) -> bool:
        return any([self.managed_cluster, self.q, self.state, self.severity, self.standard])

    def narrow(self, templates: QuerySet[Template]) -> QuerySet[Template]:
        """Apply every filter but the state, which depends on trust."""
        templates = super().narrow(templates)
        if self.q:
            templates = templates.filter(Q(policy__icontains=self.q) | Q(name__icontains=self.q))
        if self.severity:
            templates = templates.filter(severity__in=self.severity)
        return templates.filter(lists_any("standards", self.standard))

    def in_state(self, templates: QuerySet[Template], doubts: Doubts) -> QuerySet[Template]:
        if not self.state:
            return templates
        return templates.alias(shown=doubts.state).filter(shown__in=self.state)


class CompareParams(WindowParams):
    # These are the events whose boxes are ticked.
    event: list[int] = []

    @property
    def ticked(self) -> set[int]:
        return {pk for pk in self.event if 0 < pk < 2**63}


class PolicyParams(CompareParams):
    policy: str
    origin: Origin = Origin.POLICY
    template: int | None = None
    fold: bool = True
    # This is the page of the table of clusters.
    rows: int = Field(1, ge=1)

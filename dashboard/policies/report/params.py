"""These parameters choose the report's period, clusters and policies, on pages and in the API."""

from datetime import timedelta
from typing import Annotated, Literal

from django.db.models import QuerySet
from pydantic import Field

from collectors.policies.models import Template
from collectors.policies.records import Origin
from dashboard.policies.params import PlaceParams, Typed, lists_any, named
from dashboard.web.choices import one_of
from dashboard.web.params import Time

PERIODS = {f"{days}d": timedelta(days=days) for days in (1, 7, 30, 90, 365)}
# This maps each filter to the column of a template that it searches.
CLASSES = {"standard": "standards", "category": "categories", "control": "controls"}
FILTERS = "cluster", "label", "managed_cluster", "policy", "origin", *CLASSES


class ReportParams(PlaceParams):
    policy: list[Typed] = []
    origin: list[Origin] = []
    standard: list[Typed] = []
    category: list[Typed] = []
    control: list[Typed] = []
    since: Time | None = Field(None, description="By default, `range` before `until`.")
    until: Time | None = Field(
        None, description="By default, now. If every cluster is a snapshot, the latest capture."
    )
    range: Annotated[str, one_of(PERIODS, "Use")] = Field(
        "30d", description=f"The period's length if `since` isn't given: {', '.join(PERIODS)}."
    )

    def narrow(self, templates: QuerySet[Template]) -> QuerySet[Template]:
        """Apply every filter but the standard, the category and the control."""
        templates = super().narrow(templates).filter(named([it for it in self.policy if it]))
        return templates.filter(origin__in=self.origin) if self.origin else templates

    def classified(self, templates: QuerySet[Template]) -> QuerySet[Template]:
        tests = (lists_any(column, getattr(self, name)) for name, column in CLASSES.items())
        return templates.filter(*tests)

    @property
    def choices(self) -> list[tuple[str, list[str]]]:
        """Return the filters that are set, so that a copy of the report can say what it covers."""
        given = ((name.replace("_", " "), getattr(self, name)) for name in FILTERS)
        return [(name, list(map(str, values))) for name, values in given if values]


class ReportPageParams(ReportParams):
    page: int = Field(1, ge=1)
    format: Literal["csv", "print"] | None = None

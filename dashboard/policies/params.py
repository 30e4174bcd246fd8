from collections.abc import Sequence
from datetime import timedelta
from typing import Literal

from pydantic import Field

from collectors.clusters.models import Cluster
from collectors.policies.records import Origin
from collectors.policies.states import State
from collectors.policies.window import Window
from dashboard.policies.rows import Row
from dashboard.web.params import Params, Time

RANGES = {
    "1h": ("the last hour", timedelta(hours=1)),
    "6h": ("the last 6 hours", timedelta(hours=6)),
    "24h": ("the last 24 hours", timedelta(days=1)),
    "7d": ("the last 7 days", timedelta(days=7)),
    "30d": ("the last 30 days", timedelta(days=30)),
    "all": ("all that is kept", None),
}


class WindowParams(Params):
    cluster: list[str] = []
    managed_cluster: list[str] = []
    range: Literal["1h", "6h", "24h", "7d", "30d", "all"] = "24h"
    since: Time | None = None
    until: Time | None = None
    page: int = Field(1, ge=1)

    def window(self, visible: Sequence[Cluster]) -> Window:
        clusters = [each for each in visible if not self.cluster or each.name in self.cluster]
        return Window(clusters, RANGES[self.range][1], self.since, self.until)

    @property
    def period(self) -> str:
        return "the chosen time" if self.since or self.until else RANGES[self.range][0]


class ChurnParams(WindowParams):
    q: str = ""
    state: list[State] = []
    severity: list[Literal["critical", "high", "medium", "low", "info"]] = []
    standard: list[str] = []
    sort: str = "-worst"
    open: str = ""  # the policy whose clusters are listed under it
    format: Literal["csv"] | None = None

    def admits(self, row: Row) -> bool:
        return (
            (not self.managed_cluster or row.place in self.managed_cluster)
            and (not self.state or row.state in self.state)
            and (not self.severity or row.severity in self.severity)
            and (not self.standard or not set(self.standard).isdisjoint(row.standards.splitlines()))
            and (not self.q or self.q.lower() in f"{row.policy}\n{row.template}".lower())
        )


class PolicyParams(WindowParams):
    policy: str
    origin: Origin = Origin.POLICY
    template: int | None = None
    fold: bool = True
    rows: int = Field(1, ge=1)  # the page of the table of clusters


class CompareParams(Params):
    event: list[int] = []

from datetime import datetime, timedelta

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import BaseModel, Field

from collectors.removals.readiness.api_use import ApiUse
from collectors.removals.readiness.callers import Caller, Standing
from collectors.removals.readiness.owners import Owner
from collectors.removals.readiness.rules import Verdict
from collectors.removals.usage import TrafficSource
from dashboard.removals.queries import Assessed, FleetParams, assessed
from dashboard.web.paging import ListParams, Page, page_of

PATH = "readiness"
router = Router(tags=["removals"])


class CallerItem(BaseModel):
    user: str
    owner: Owner
    requests: int
    standing: Standing
    why: str
    agents: list[str]
    first_call: datetime
    last_call: datetime


class FindingItem(BaseModel):
    api: str
    removed_in: str
    replacement: str | None = Field(description="An apiVersion served today and at the target.")
    advice: str
    blocking: bool
    requests: int
    unnamed_requests: int = Field(description="The part of `requests` that no source names.")
    callers: list[CallerItem]
    stored_objects: int
    helm_releases: list[str]


class ReadinessItem(BaseModel):
    cluster: str
    target: str | None
    verdict: Verdict
    reasons: list[str]
    coverage_hours: dict[TrafficSource, float]
    findings: list[FindingItem]


class ReadinessParams(FleetParams, ListParams):
    pass


@router.get("", response=Page[ReadinessItem])
def list_readiness(request: HttpRequest, params: Query[ReadinessParams]) -> Page[ReadinessItem]:
    """Whether each cluster can upgrade to the target and, if not, who has to change what."""
    rows = assessed(params.clusters(request.user), params.release)
    return page_of(map(readiness_item, rows), params, key=lambda item: (item.cluster,))


def readiness_item(row: Assessed) -> ReadinessItem:
    readiness = row.readiness
    return ReadinessItem(
        cluster=row.cluster.name,
        target=str(readiness.target)
        if readiness.target and readiness.target.is_kubernetes
        else None,
        verdict=readiness.verdict,
        reasons=list(map(str, readiness.reasons)),
        coverage_hours={
            source: round(time / timedelta(hours=1), 2)
            for source, time in readiness.coverage.by_source.items()
        },
        findings=list(map(_finding, readiness.findings)),
    )


def _finding(finding: ApiUse) -> FindingItem:
    return FindingItem(
        api=str(finding.api),
        removed_in=str(finding.removed_in),
        replacement=finding.advice.replacement,
        advice=finding.advice.text,
        blocking=finding.blocking,
        requests=finding.requests,
        unnamed_requests=sum(it.requests for it in finding.callers if not it.owner),
        callers=[_caller(it, it.owner) for it in finding.callers if it.owner],
        stored_objects=finding.writers.objects,
        helm_releases=list(finding.writers.releases),
    )


def _caller(caller: Caller, owner: Owner) -> CallerItem:
    return CallerItem(
        user=caller.activity.user,
        owner=owner,
        requests=caller.requests,
        standing=caller.standing,
        why=caller.why,
        agents=list(caller.activity.agents),
        first_call=caller.activity.first_call,
        last_call=caller.last_call,
    )

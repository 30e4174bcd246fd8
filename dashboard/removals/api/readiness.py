"""The route /api/v1/readiness lists verdicts, and assesses only the clusters of one page."""

from datetime import datetime, timedelta

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import BaseModel, Field

from collectors.removals.readiness.api_use import ApiUse
from collectors.removals.readiness.callers import Caller, Standing
from collectors.removals.readiness.owners import Owner
from collectors.removals.readiness.rules import Verdict
from collectors.removals.readiness.verdict import Outcome
from collectors.removals.usage import TrafficSource
from dashboard.removals.params import FleetParams
from dashboard.removals.queries import Assessed, assessed
from dashboard.web.paging import ListParams, Page, rows_after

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


class ApiUseItem(BaseModel):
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
    target: str | None = Field(description="The Kubernetes minor, if it is known.")
    target_name: str | None = Field(description="The target in the cluster's own numbers.")
    verdict: Verdict
    waived: bool = Field(description="Whether the cluster is ready only because of a waiver.")
    reasons: list[str]
    coverage_hours: dict[TrafficSource, float]
    findings: list[ApiUseItem]


class ReadinessParams(FleetParams, ListParams):
    pass


@router.get("", response=Page[ReadinessItem])
def list_readiness(request: HttpRequest, params: Query[ReadinessParams]) -> Page[ReadinessItem]:
    """Say whether each cluster can upgrade to the target and, if not, who has to change what."""
    clusters, cursor = rows_after(params.clusters(request.user), params, {"name": str})
    return Page(items=list(map(readiness_item, assessed(clusters, params.release))), next=cursor)


def readiness_item(row: Assessed) -> ReadinessItem:
    readiness = row.readiness
    kubernetes = readiness.target and readiness.target.kubernetes
    return ReadinessItem(
        cluster=row.cluster.name,
        target=str(kubernetes) if kubernetes else None,
        target_name=readiness.target_name if readiness.target else None,
        verdict=readiness.verdict,
        waived=readiness.outcome is Outcome.WAIVED,
        reasons=readiness.explanation,
        coverage_hours={
            source: round(time / timedelta(hours=1), 2)
            for source, time in readiness.coverage.by_source.items()
        },
        findings=list(map(_finding, readiness.in_use)),
    )


def _finding(use: ApiUse) -> ApiUseItem:
    return ApiUseItem(
        api=str(use.api),
        removed_in=str(use.removed_in),
        replacement=use.advice.replacement,
        advice=use.advice.text,
        blocking=use.blocking,
        requests=use.requests,
        unnamed_requests=sum(it.requests for it in use.callers if not it.owner),
        callers=[_caller(it, it.owner) for it in use.callers if it.owner],
        stored_objects=use.writers.objects,
        helm_releases=list(use.writers.releases),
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

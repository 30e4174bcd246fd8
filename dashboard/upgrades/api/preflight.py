"""The route /api/v1/preflight gives the checklist of each cluster on one page."""

from datetime import datetime

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import BaseModel, Field

from collectors.removals.readiness.rules import Verdict
from collectors.upgrades.by_hand import tasks_for
from collectors.upgrades.obstacles import Result
from collectors.upgrades.preflight import CheckResult, Item, Outcome, Preflight
from collectors.upgrades.route import Release
from dashboard.upgrades.params import DestinationParams
from dashboard.upgrades.queries import preflights
from dashboard.web.cluster_filter import ClusterParams
from dashboard.web.paging import ListParams, Page, rows_after

router = Router(tags=["upgrades"])


class WaiverItem(BaseModel):
    id: int
    author: str
    reason: str
    until: datetime


class ObstacleItem(BaseModel):
    kind: str
    namespace: str | None
    name: str
    result: Result
    hop: str | None = Field(description="The Kubernetes minor of the first hop that it hinders.")
    title: str
    message: str
    fix: str
    waiver: WaiverItem | None
    finding: str | None = Field(description="What a waiver names it by, if it can be waived.")


class CheckItem(BaseModel):
    check: str
    result: Result
    reason: str
    findings: list[ObstacleItem]


class TaskItem(BaseModel):
    title: str
    hop: str | None
    why: str
    command: str


class PreflightItem(BaseModel):
    cluster: str
    target: str | None = Field(description="The Kubernetes minor, if it is known.")
    target_name: str | None = Field(description="The target in the cluster's own numbers.")
    hops: list[str] = Field(description="The releases on the way, in the cluster's own numbers.")
    verdict: Verdict
    waived: bool = Field(description="Whether the cluster is ready only because of a waiver.")
    warnings: int
    checks: list[CheckItem]
    by_hand: list[TaskItem] = Field(description="What can't be seen. It changes no verdict.")


class PreflightParams(DestinationParams, ClusterParams, ListParams):
    pass


@router.get("", response=Page[PreflightItem])
def list_preflights(request: HttpRequest, params: Query[PreflightParams]) -> Page[PreflightItem]:
    """Say whether each cluster's upgrade to the target will finish, and what to do first."""
    clusters, cursor = rows_after(params.clusters(request.user), params, {"name": str})
    items = map(preflight_item, preflights(clusters, params.destination))
    return Page(items=list(items), next=cursor)


def preflight_item(preflight: Preflight) -> PreflightItem:
    route = preflight.route
    return PreflightItem(
        cluster=preflight.facts.cluster.name,
        target=_kubernetes(route.destination),
        target_name=str(route.destination) if route.destination.number else None,
        hops=[str(hop) for hop in route.hops if hop.number],
        verdict=preflight.verdict,
        waived=preflight.outcome is Outcome.WAIVED,
        warnings=preflight.count(Result.WARN),
        checks=list(map(_check, preflight.checks)),
        by_hand=[
            TaskItem(title=task.title, hop=_kubernetes(hop), why=task.why, command=task.command)
            for task, hop in tasks_for(preflight.facts, route)
        ],
    )


def _check(each: CheckResult) -> CheckItem:
    findings = list(map(_obstacle, each.items))
    return CheckItem(
        check=each.check.name, result=each.result, reason=each.reason, findings=findings
    )


def _obstacle(item: Item) -> ObstacleItem:
    obstacle, waiver = item.obstacle, None
    if given := item.waiver:
        waiver = WaiverItem(
            id=given.pk, author=given.author, reason=given.reason, until=given.expires_at
        )
    return ObstacleItem(
        kind=obstacle.kind,
        namespace=obstacle.namespace or None,
        name=obstacle.name,
        result=item.result,
        hop=_kubernetes(item.hop),
        title=obstacle.title,
        message=obstacle.message,
        fix=obstacle.rule.fix,
        waiver=waiver,
        finding=obstacle.identity if obstacle.rule.is_waivable else None,
    )


def _kubernetes(release: Release) -> str | None:
    return str(release.kubernetes) if release.kubernetes else None

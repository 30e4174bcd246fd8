"""The route /api/v1/policies/report gives the auditor's report, a replica to an item."""

from datetime import datetime
from itertools import chain

from django.db.models import Count, QuerySet
from django.http import HttpRequest
from ninja import Query, Router
from pydantic import BaseModel, Field

from collectors.policies.models import Template
from collectors.policies.records import Origin
from dashboard.policies.params import named
from dashboard.policies.report.changes import count_changes
from dashboard.policies.report.limits import limits_of
from dashboard.policies.report.params import ReportParams
from dashboard.policies.report.replicas import Key, Replica, measure, replicas_of
from dashboard.policies.report.scope import Scope
from dashboard.web.paging import ListParams, Page, decode_cursor, items_after

router = Router(tags=["policies"])


class ReportListParams(ReportParams, ListParams):
    pass


class UnknownTime(BaseModel):
    start: datetime
    end: datetime
    reason: str


class ReplicaItem(BaseModel):
    cluster: str
    managed_cluster: str
    policy: str
    origin: Origin
    standards: list[str]
    categories: list[str]
    controls: list[str]
    compliant_seconds: float
    noncompliant_seconds: float
    unknown_seconds: float
    changes: int = Field(description="`policies/history` lists them, with `noise=false`.")
    gaps: list[UnknownTime] = Field(description="They add up to `unknown_seconds`.")


class LimitItem(BaseModel):
    text: str
    clusters: list[str]


class ReportPage(Page[ReplicaItem]):
    since: datetime
    until: datetime
    limits: list[LimitItem] = Field(description="What the report as a whole leaves out.")


@router.get("", response=ReportPage)
def report_compliance(request: HttpRequest, params: Query[ReportListParams]) -> ReportPage:
    """Say how long each policy was compliant on each cluster. Unseen time is never compliant."""
    scope = Scope(request.user, params)
    replicas = replicas_of(scope, _on_page(scope, params))
    page, cursor = items_after(replicas, params, lambda replica: replica.key, Key)
    measured = chain.from_iterable(measure(scope, page))
    return ReportPage(
        items=list(map(_item, measured, count_changes(scope, page))),
        next=cursor,
        since=scope.since,
        until=scope.until,
        limits=[LimitItem(**limit._asdict()) for limit in limits_of(scope)],
    )


def _on_page(scope: Scope, params: ReportListParams) -> QuerySet[Template]:
    """Return the templates of the policies that the page can reach, to load no others."""
    first = "" if params.cursor is None else decode_cursor(params.cursor, Key)[0]
    later = scope.templates.filter(policy__gt=first).values_list("policy").order_by("policy")
    names, replicas = [first], 0
    for name, count in later.annotate(Count("replica_key", distinct=True)):
        if replicas > params.limit:
            break
        names.append(name)
        replicas += count
    return scope.templates.filter(named(names))


def _item(replica: Replica, changes: int) -> ReplicaItem:
    compliant, noncompliant, unknown = replica.times.seconds
    return ReplicaItem(
        cluster=replica.cluster.name,
        managed_cluster=replica.place,
        policy=replica.policy,
        origin=Origin(replica.origin),
        standards=replica.listed_in("standards"),
        categories=replica.listed_in("categories"),
        controls=replica.listed_in("controls"),
        compliant_seconds=compliant,
        noncompliant_seconds=noncompliant,
        unknown_seconds=unknown,
        changes=changes,
        gaps=[UnknownTime(**gap._asdict()) for gap in replica.gaps],
    )

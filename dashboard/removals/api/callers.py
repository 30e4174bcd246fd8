"""The route /api/v1/callers is the worklist: who has to change what, across the fleet."""

from typing import Any

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import BaseModel, Field

from dashboard.removals.fleet import current_rollups
from dashboard.removals.params import FleetParams, Search
from dashboard.removals.work import Totals, Work, callers_matching, totals_by_caller, work_with_rows
from dashboard.web.paging import ListParams, Page, items_after

Key = tuple[int, int, int, int, int]
router = Router(tags=["removals"])


class WorklistParams(FleetParams, ListParams):
    q: Search = Field("", description="Part of the caller's name.")


class ApiChangeItem(BaseModel):
    api: str
    removed_in: str = Field(description="In the clusters' own numbers.")
    advice: list[str]


class WorkItem(BaseModel):
    name: str
    user: str | None = Field(description="It is null for a Helm release and for unnamed traffic.")
    owner: str | None
    requests: int
    removed_in: str = Field(description="The first Kubernetes minor that lacks one of its APIs.")
    blocks: list[str] = Field(description="The clusters that it blocks.")
    frees: list[str] = Field(description="Those of them that no other caller or gate blocks.")
    in_doubt: list[str] = Field(description="The clusters that it may block.")
    apis: list[ApiChangeItem]


@router.get("", response=Page[WorkItem])
def list_callers(request: HttpRequest, params: Query[WorklistParams]) -> Page[WorkItem]:
    """List who is in the way of the target, starting with the fix that frees the most clusters."""
    clusters = params.clusters(request.user)
    current = current_rollups(clusters, "removals", params.position, waits=True)
    rollups = callers_matching(current, params.q)
    totals, cursor = items_after(totals_by_caller(rollups, "-frees"), params, _key, Key)
    return Page(items=[_item(*each) for each in work_with_rows(rollups, totals)], next=cursor)


def _key(it: Totals) -> Key:
    return -it["freed"], -it["blocked"], -it["affected"], -it["total_requests"], it["key"]


def _item(work: Work, rows: list[Any]) -> WorkItem:
    return WorkItem(
        name=work.name,
        user=work.user or None,
        owner=work.owner or None,
        requests=work.requests,
        removed_in=f"1.{min(row.removed_in for row in rows)}",
        blocks=[row.cluster_name for row in rows if row.blocks],
        frees=[row.cluster_name for row in rows if row.frees],
        in_doubt=[row.cluster_name for row in rows if not row.blocks],
        apis=[
            ApiChangeItem(api=api, removed_in=releases, advice=advice)
            for api, releases, advice in work.advice
        ],
    )

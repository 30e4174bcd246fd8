"""A cluster's page gives its verdict, the reasons, and the callers of each API that is going."""

from collections.abc import Callable
from typing import Any, Literal

from django.http import HttpRequest

from collectors.removals.readiness.api_use import ApiUse, deprecated_apis_in_use
from dashboard.removals.exports import readiness_csv
from dashboard.removals.hours import window_hours
from dashboard.removals.pages import Content, page, target_menu
from dashboard.removals.params import TargetParams
from dashboard.removals.queries import assessed_or_404
from dashboard.removals.report import markdown_report
from dashboard.web.exports import download
from dashboard.web.pages import sort_rows

SORTS: dict[str, Callable[[ApiUse], Any]] = {
    "standing": lambda use: use.rank,
    "api": lambda use: str(use.api),
    "removed_in": lambda use: use.removed_in or (),
    "requests": lambda use: use.requests,
    "last_call": lambda use: use.last_call.timestamp() if use.last_call else 0,
}


class ClusterPageParams(TargetParams):
    sort: str = "standing"
    format: Literal["csv", "md"] | None = None


@page("removals/cluster.html")
def cluster_page(request: HttpRequest, name: str) -> Content:
    params = ClusterPageParams.read(request.GET)
    row = assessed_or_404(request, name, params.release)
    readiness, evidence = row.readiness, row.readiness.evidence
    in_use = sort_rows(readiness.in_use, params.sort, SORTS)
    if params.format == "csv":
        return readiness_csv(f"{name}-removals.csv", [row])
    if params.format == "md":
        return download(f"{name}-readiness.md", "text/markdown", [markdown_report(name, readiness)])
    running = [(evidence.version.minor, evidence.is_openshift)] if evidence.version else []
    return {
        **row._asdict(),
        "params": params,
        "sort": params.sort,
        "targets": target_menu(params, running),
        "keep": params.keep_target,
        "in_use": in_use,
        "deprecated": deprecated_apis_in_use(evidence),
        "hours": window_hours(evidence),
    }

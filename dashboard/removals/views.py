"""The fleet's matrix and worklist, a cluster's readiness, and the requests behind a finding."""

from collections import Counter
from collections.abc import Callable
from functools import wraps
from typing import Any, Literal

from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase

from collectors.clusters.models import Cluster
from collectors.removals.apis import Api
from collectors.removals.readiness.api_use import apis_in_use, deprecated_apis_in_use
from collectors.removals.readiness.coverage import unwatched
from collectors.removals.usage import hour_of, moment_at
from dashboard.removals import details, exports, queries
from dashboard.removals.queries import Assessed, FleetParams, TargetParams, assessed, upcoming
from dashboard.removals.report import markdown_report
from dashboard.removals.worklist import WORK_SORTS, work_in
from dashboard.web.exports import csv_response, download
from dashboard.web.pages import render_page, sort_rows
from dashboard.web.params import BadParameters, Time

Answer = dict[str, Any] | HttpResponseBase


class MatrixParams(FleetParams):
    sort: str = "verdict"
    format: Literal["csv"] | None = None


class WorklistParams(MatrixParams):
    sort: str = "-clusters"


class ClusterParams(TargetParams):
    sort: str = "standing"
    format: Literal["csv", "md"] | None = None


class FindingParams(TargetParams):
    user: str | None = None
    since: Time | None = None
    until: Time | None = None
    sort: str = "-requests"
    format: Literal["csv"] | None = None


def _page(template: str) -> Callable[[Callable[..., Answer]], Callable[..., HttpResponseBase]]:
    """For a view that gives a download or its template's context, or raises `BadParameters`."""

    def decorate(view: Callable[..., Answer]) -> Callable[..., HttpResponseBase]:
        @wraps(view)
        def page(request: HttpRequest, **path: str) -> HttpResponseBase:
            try:
                answer = view(request, **path)
            except BadParameters as error:
                answer = {"errors": error.messages}
            return render_page(request, template, answer) if isinstance(answer, dict) else answer

        return page

    return decorate


@_page("removals/matrix.html")
def matrix(request: HttpRequest) -> Answer:
    params = MatrixParams.read(request.GET)
    rows = assessed(params.clusters(request.user), params.release)
    rows = sort_rows(rows, params.sort, queries.CLUSTER_SORTS)
    if params.format:
        return exports.findings_csv("removals.csv", rows)
    verdicts = Counter(row.readiness.verdict.value for row in rows)
    return _common(params, rows) | {"rows": rows, "verdicts": dict(verdicts)}


@_page("removals/worklist.html")
def worklist(request: HttpRequest) -> Answer:
    params = WorklistParams.read(request.GET)
    rows = assessed(params.clusters(request.user), params.release)
    work = work_in(rows)
    worst = max(work, key=WORK_SORTS["clusters"], default=None)
    work = sort_rows(work, params.sort, WORK_SORTS)
    if params.format:
        return exports.worklist_csv(work)
    unready = sum(row.readiness.verdict != "ready" for row in rows)
    return _common(params, rows) | {"work": work, "worst": worst, "unready": unready}


@_page("removals/cluster.html")
def cluster(request: HttpRequest, name: str) -> Answer:
    params = ClusterParams.read(request.GET)
    row = _one(request, name, params)
    readiness = row.readiness
    findings = sort_rows(readiness.findings, params.sort, queries.FINDING_SORTS)
    if params.format == "csv":
        return exports.findings_csv(f"{name}-removals.csv", [row])
    if params.format == "md":
        report = markdown_report(name, readiness, snapshot=row.cluster.is_snapshot)
        return download(f"{name}-readiness.md", "text/markdown", [report])
    return _common(params, [row]) | {
        **row._asdict(),
        "findings": findings,
        "deprecations": deprecated_apis_in_use(readiness.evidence),
        "hours": details.window_hours(readiness.evidence),
    }


@_page("removals/finding.html")
def finding(request: HttpRequest, name: str, api: str) -> Answer:
    params = FindingParams.read(request.GET)
    row = _one(request, name, params)
    evidence, wanted = row.readiness.evidence, Api.named(api)
    found = apis_in_use(evidence, row.readiness.target, lambda each: each == wanted)
    if not found:
        raise Http404
    since = params.since or moment_at(evidence.first_hour * 3600)
    uris = details.uris_of(row.cluster, api, params.user, since, params.until)
    uris = sort_rows(uris, params.sort, details.URI_SORTS)
    if params.format:
        return csv_response(f"{name}-requests.csv", details.Uri._fields, uris)
    callers = [caller for caller in found[0].callers if params.user in (None, caller.user)]
    window = details.window_hours(evidence)
    last = hour_of(params.until) if params.until else window[-1]
    hours = range(max(window[0], hour_of(since)), min(last, window[-1]) + 1)
    written = details.written_with(row.cluster, api)
    return _common(params, [row]) | {
        **row._asdict(),
        "finding": found[0],
        "callers": callers,
        "requests": sum(caller.requests for caller in callers),
        "hours": window,
        "chart": hours and details.chart_of(callers, hours, unwatched(evidence, wanted)),
        "uris": uris[: details.SHOWN],
        "uri_count": len(uris),
        "written": written[: details.SHOWN],
        "written_count": len(written),
    }


def _one(request: HttpRequest, name: str, params: TargetParams) -> Assessed:
    rows = assessed(Cluster.objects.visible_to(request.user).filter(name=name), params.release)
    if not rows:
        raise Http404
    return rows[0]


def _common(
    params: MatrixParams | ClusterParams | FindingParams, rows: list[Assessed]
) -> dict[str, Any]:
    targets, target = dict(upcoming(rows)), str(params.release or "")
    return {
        "params": params,
        "sort": params.sort,
        "clusters": [row.cluster for row in rows],
        "target": target,
        "targets": (targets | {target: targets.get(target, params.target)} if target else targets),
    }

"""This view serves the findings page and its CSV."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import Count, QuerySet
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.utils.http import urlencode

from collectors.findings.answers import (
    PAGE_SECONDS,
    bring_up_to_date,
    check_findings,
    may_have_more_findings,
)
from collectors.findings.models import Finding
from collectors.subjects.judgement import Severity
from collectors.subjects.registry import subjects, subjects_with_findings
from dashboard.findings.groups import groups_of, ranked_groups
from dashboard.findings.items import FindingItem
from dashboard.findings.queries import AGES, ORDER, FindingsPageParams
from dashboard.web.exports import csv_response
from dashboard.web.pages import render_page
from dashboard.web.paging import ListParams, numbered_page, rows_after
from dashboard.web.params import BadParameters

TEMPLATE = "findings/list.html"
GROUPS_ON_A_PAGE, MEMBERS_ON_A_PAGE = 25, 50


def findings(request: HttpRequest) -> HttpResponseBase:
    choices = {
        "subjects": [subjects[name] for name in subjects_with_findings()],
        "severities": list(Severity),
        "ages": {key: label for key, (label, _, _) in AGES.items()},
    }
    try:
        params = FindingsPageParams.read(request.GET)
    except BadParameters as error:
        return render_page(request, TEMPLATE, {**choices, "errors": error.messages})
    clusters, found = params.clusters(request.user), params.findings(request.user)
    if params.format == "csv":
        bring_up_to_date(clusters, *params.subject)
        return csv_response("findings.csv", list(FindingItem.model_fields), _csv_rows(found))
    waiting = bring_up_to_date(clusters, *params.subject, seconds=PAGE_SECONDS)
    counts = _counts(request, params)
    context = {
        **choices,
        **counts,
        **(_groups(params, found) if params.group is None else _members(params, found)),
        "params": params,
        "clusters": clusters,
        "only_subject": params.subject[0] if len(params.subject) == 1 else "",
        "waiting": waiting,
        "on_hubs": params.count_on_hubs(request.user),
        "base_query": _without(request, "page", "group"),
        "query_for_a_check": _without(request, "page", "group", "subject", "check"),
    }
    if not counts["total"]:
        context["cluster_count"] = clusters.count()
        chosen = {"cluster": params.cluster, "label": params.label}
        context["cluster_query"] = urlencode(chosen, doseq=True)
        context["is_doubted"] = may_have_more_findings(clusters, *params.subject)
    return render_page(request, TEMPLATE, context)


def _counts(request: HttpRequest, params: FindingsPageParams) -> dict[str, Any]:
    """Return the numbers in the headline and on the tabs, and the checks that have findings."""
    rows = params.findings(request.user).values_list("severity_rank", "check_name")
    counts = list(rows.annotate(count=Count("*")).order_by())
    by_severity = {it: sum(n for rank, _, n in counts if rank == it.rank) for it in Severity}
    other = "closed" if params.state == "open" else "open"
    total = sum(by_severity.values())
    return {
        "total": total,
        "by_severity": [(severity, count) for severity, count in by_severity.items() if count],
        "by_state": {params.state: total, other: params.in_state(request.user, other).count()},
        "checks": sorted({*params.check, *(check for _, check, _ in counts)}),
    }


def _groups(params: FindingsPageParams, found: QuerySet[Finding]) -> dict[str, Any]:
    ranked = ranked_groups(found, closed=params.state == "closed")
    count = found.values("group").distinct().count()
    page = numbered_page(ranked, params.page, GROUPS_ON_A_PAGE, count)
    return {"page": page, "groups": groups_of(found, page)}


def _members(params: FindingsPageParams, found: QuerySet[Finding]) -> dict[str, Any]:
    page = numbered_page(found.order_by(*ORDER), params.page, MEMBERS_ON_A_PAGE)
    return {"page": page, "members": check_findings(page)}


def _without(request: HttpRequest, *names: str) -> str:
    query = request.GET.copy()
    for name in names:
        query.pop(name, None)
    return query.urlencode()


def _csv_rows(found: QuerySet[Finding]) -> Iterator[Sequence[object]]:
    paging = ListParams(limit=1000, cursor=None)
    while True:
        rows, paging.cursor = rows_after(found, paging, ORDER)
        for checked in check_findings(rows):
            yield list(FindingItem.of(checked).model_dump().values())
        if paging.cursor is None:
            return

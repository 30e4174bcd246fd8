"""This view serves the table of policies, and its CSV."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase

from collectors.clusters.models import Cluster, Source
from collectors.clusters.trust import trust_in
from collectors.findings.answers import bring_up_to_date
from collectors.policies.causes import Cause
from collectors.policies.records import SEVERITIES
from collectors.policies.states import State
from collectors.subjects.registry import subjects
from dashboard.policies.api.templates import PolicyItem, item_of
from dashboard.policies.churn import SORTS, Policy, total_of
from dashboard.policies.doubts import Doubts
from dashboard.policies.from_history import ongoing_in
from dashboard.policies.notices import (
    FAULTS_SHOWN,
    denying_standalone,
    diagnosed,
    faults_in,
    unavailable_in,
)
from dashboard.policies.params import RANGES, ChurnParams
from dashboard.policies.policy_list import PolicyList, counted_once
from dashboard.policies.rows import Row, every_row, load_rows, sorted_ids
from dashboard.web.exports import csv_response
from dashboard.web.pages import render_page, sort_rows
from dashboard.web.params import BadParameters

PAGE = 100
DIAGNOSED = 4
ROWS_UNDER_A_POLICY = 100


def table(request: HttpRequest) -> HttpResponseBase:
    try:
        params = ChurnParams.read(request.GET)
    except BadParameters as error:
        return render_page(request, "policies/table.html", {"errors": error.messages})
    clusters = params.clusters(request.user)
    if params.format == "csv":
        return _csv(clusters, params)
    listed = PolicyList(clusters, params)
    page = Paginator(sort_rows(listed.policies, params.sort, SORTS), PAGE).get_page(params.page)
    listed.add_activity(list(page))
    states = [policy.state for policy in listed.policies if not policy.gone]
    total, sources = total_of(listed.policies), subjects["policies"].sources
    ongoing = ongoing_in(listed.templates, listed.window).order_by("-count", "template", "kind")
    unavailable, unavailable_count = unavailable_in(listed.templates)
    context = {
        "ranges": RANGES,
        "params": params,
        "sort": params.sort,
        "clusters": clusters,
        "menus": _menus(params, listed),
        "page": page,
        "opened": {
            it.key: _rows_under(it, listed, params) for it in page if it.policy == params.open
        },
        "total": total,
        "matching": len(states),
        "present": listed.count_in_any_state,
        "failing": states.count(State.NONCOMPLIANT),
        "unsettled": states.count(State.PENDING) + states.count(State.UNKNOWN),
        "is_doubted": listed.doubts.has_unjudged
        or any(not trust_in(it, sources).is_complete for it in listed.doubts.clusters.values()),
        "denying": denying_standalone(clusters),
        "unavailable": unavailable,
        "more_unavailable": unavailable_count - len(unavailable),
        "diagnosed": diagnosed(ongoing, DIAGNOSED if total.ongoing else 0),
        "episodes": total.ongoing.total(),
        "faults": faults_in(listed.templates, listed.window),
        "faults_shown": FAULTS_SHOWN,
    }
    if not page:
        context |= _why_empty(request, clusters, listed)
    return render_page(request, "policies/table.html", context)


def _rows_under(policy: Policy, listed: PolicyList, params: ChurnParams) -> tuple[list[Row], int]:
    """Return the first rows of a policy that is open, and the number of all its rows."""
    ids = sorted_ids(listed.templates.filter(policy_key=policy.key), listed.window, params.sort)
    return load_rows(ids[:ROWS_UNDER_A_POLICY], listed.window, with_activity=True), len(ids)


def _menus(params: ChurnParams, listed: PolicyList) -> list[tuple[Any, ...]]:
    """Return each filter's name, title, options and choice."""
    menus = (
        ("state", "State", list(State)),
        ("severity", "Severity", SEVERITIES),
        ("standard", "Standard", sorted(listed.standards().union(params.standard))),
    )
    return [(*menu, getattr(params, menu[0])) for menu in menus]


def _why_empty(
    request: HttpRequest, clusters: QuerySet[Cluster], listed: PolicyList
) -> dict[str, Any]:
    sources = Source.objects.filter(cluster__in=clusters, name="policies")
    return {
        "has_clusters": Cluster.objects.visible_to(request.user).exists(),
        "filtered_out": listed.everything.exists() or not clusters.exists(),
        "outcomes": set(sources.values_list("outcome", flat=True).distinct()),
    }


def _csv(clusters: QuerySet[Cluster], params: ChurnParams) -> HttpResponseBase:
    """Give a line for each template, with the API's fields and a column for each cause."""
    bring_up_to_date(clusters, "policies")
    templates = params.in_state(params.narrow(counted_once(clusters)), Doubts.among(clusters))
    # The released columns keep their places, so the newest field comes after the causes.
    names = [name for name in PolicyItem.model_fields if name not in ("causes", "doubt")]

    def line(row: Row) -> list[object]:
        fields = item_of(row).model_dump(mode="json") | {"episodes": " ".join(row.episode_kinds)}
        return [*map(fields.get, names), *(row.causes[cause] for cause in Cause), fields["doubt"]]

    window = params.window()
    rows = every_row(sorted_ids(templates, window, params.sort), window)
    return csv_response("policies.csv", [*names, *map(str, Cause), "doubt"], map(line, rows))

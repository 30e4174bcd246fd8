"""The churn table."""

from collections.abc import Callable
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponseBase

from collectors.clusters.models import Cluster
from collectors.policies.causes import Cause
from collectors.policies.records import SEVERITIES
from collectors.policies.states import State
from dashboard.policies.api import PolicyItem, item_of
from dashboard.policies.episodes import diagnosed, faults
from dashboard.policies.params import RANGES, ChurnParams
from dashboard.policies.queries import churn, clusters_for
from dashboard.policies.rows import Policy, Row, by_policy, counted_once
from dashboard.web.exports import csv_response
from dashboard.web.pages import render_page, sort_rows
from dashboard.web.params import BadParameters

PAGE = 100
DIAGNOSED = 4
_STATES = {state: -rank for rank, state in enumerate(State)}
_SEVERITIES = {severity: -rank for rank, severity in enumerate((*SEVERITIES, ""))}

# These sort a policy's rows as well as the policies.
SORTS: dict[str, Callable[[Any], Any]] = {
    "worst": lambda it: (not it.gone, bool(it.ongoing), _STATES[it.state], it.events),
    "policy": lambda it: it.policy,
    "state": lambda it: _STATES[it.state],
    "severity": lambda it: _SEVERITIES[it.severity],
    "events": lambda it: it.events,
    "meanings": lambda it: it.meanings,
    "noise": lambda it: -1 if it.noise is None else it.noise,
    "compliance": lambda it: -1 if it.compliance is None else it.compliance,
    "episode": lambda it: (len(it.ongoing), it.events),
}


def table(request: HttpRequest) -> HttpResponseBase:
    visible = clusters_for(request.user)
    try:
        params = ChurnParams.read(request.GET)
        window = params.window(visible)
        everything = churn(window)
        rows = sort_rows(filter(params.admits, counted_once(everything)), params.sort, SORTS)
    except BadParameters as error:
        return render_page(request, "policies/table.html", {"errors": error.messages})
    if params.format == "csv":
        return _csv(rows)
    policies = sort_rows(by_policy(rows), params.sort, SORTS)
    present = [policy for policy in policies if not policy.gone]
    episodes = [(row, each) for row in rows for each in row.ongoing]
    episodes.sort(key=lambda pair: -pair[1].count)
    clusters = list(window.clusters.values())
    fed = {row.cluster.pk for row in everything}
    context = {
        "visible": visible,
        "ranges": RANGES,
        "params": params,
        "sort": params.sort,
        "clusters": [each for each in clusters if each.pk in fed or not each.is_snapshot],
        "menus": _menus(params, visible, everything),
        "page": Paginator(policies, PAGE).get_page(params.page),
        "total": Policy("", "", rows),
        "present": len(present),
        "failing": sum(policy.state == State.NONCOMPLIANT for policy in present),
        "unsettled": sum(policy.state in (State.PENDING, State.UNKNOWN) for policy in present),
        "unavailable": list(
            {row.site: row for row in rows if row.unavailable_since and not row.gone}.values()
        ),
        "diagnosed": diagnosed(episodes[:DIAGNOSED]),
        "episodes": len(episodes),
        "faults": faults(rows),
        "filtered_out": bool(everything) or not clusters,
        "outcomes": {
            source.outcome for each in clusters if (source := each.statuses.get("policies"))
        },
    }
    return render_page(request, "policies/table.html", context)


def _menus(params: ChurnParams, visible: list[Cluster], rows: list[Row]) -> list[tuple[Any, ...]]:
    """Each filter's name, title, options and choice."""
    standards = {name for each in {row.standards for row in rows} for name in each.splitlines()}
    places = {row.managed_cluster for row in rows} - {""}
    menus = (
        ("cluster", "Read from", [cluster.name for cluster in visible]),
        ("managed_cluster", "Managed cluster", sorted(places.union(params.managed_cluster))),
        ("state", "State", list(State)),
        ("severity", "Severity", SEVERITIES),
        ("standard", "Standard", sorted(standards.union(params.standard))),
    )
    return [(*menu, getattr(params, menu[0])) for menu in menus]


def _csv(rows: list[Row]) -> HttpResponseBase:
    """A line for each template, with the API's fields and a column for each cause."""
    names = [name for name in PolicyItem.model_fields if name != "causes"]

    def line(row: Row) -> list[object]:
        fields = item_of(row).model_dump(mode="json") | {"episodes": " ".join(row.episode_kinds)}
        return [*(fields[name] for name in names), *(row.causes[cause] for cause in Cause)]

    return csv_response("policies.csv", [*names, *map(str, Cause)], map(line, rows))

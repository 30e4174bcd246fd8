from collections.abc import Callable
from typing import Any, Literal

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render

from collectors.clusters.models import Cluster
from collectors.kubelet.assessing import assess
from collectors.kubelet.config.settings import Origin
from collectors.manifests.report import ITEM_KEYS, Effect
from collectors.subjects.judgement import Severity
from dashboard.kubelet import queries
from dashboard.kubelet.forms import PasteForm
from dashboard.kubelet.pasting import as_yaml, judge_paste
from dashboard.web.exports import csv_response
from dashboard.web.pages import cluster_or_404, render_page, sort_rows
from dashboard.web.params import BadParameters, Params

PAGE_SIZE = 100

FINDING_SORTS: dict[str, Callable[[queries.FindingRow], Any]] = {
    "effect": lambda row: list(Effect).index(row.finding.effect),
    "config": lambda row: (row.cluster.name, row.finding.object),
    "field": lambda row: row.finding.field,
}
POOL_SORTS: dict[str, Callable[[queries.PoolRow], Any]] = {
    "trouble": lambda row: (
        not row.view.refused,
        row.view.pool.rollout.state == "updated",
        not row.view.losses,
    ),
    "cluster": lambda row: row.cluster.name,
    "pool": lambda row: row.view.pool.name,
    "nodes": lambda row: row.view.machines or 0,
}


class FindingsPage(queries.FindingParams):
    sort: str = "effect"
    page: int = 1
    format: Literal["csv"] | None = None


class PoolsPage(queries.ClusterParams):
    sort: str = "trouble"
    page: int = 1


class PoolPage(Params):
    pool: str = ""


class CheckPage(Params):
    cluster: str = ""
    config: str = ""


def findings(request: HttpRequest) -> HttpResponseBase:
    context = _frame(request) | {"effects": [it for it in Effect if it is not Effect.REMOVED]}
    try:
        params = FindingsPage.read(request.GET)
        fleet = queries.fleet_of(request.user, params)
        rows = sort_rows(queries.findings(fleet, params), params.sort, FINDING_SORTS)
    except BadParameters as error:
        return render_page(request, "kubelet/findings.html", context | {"errors": error.messages})
    if params.format:
        cells = ([cluster.name, *found.as_item().values()] for cluster, found in rows)
        return csv_response("kubelet.csv", ["cluster", *ITEM_KEYS], cells)
    context |= {
        "params": params,
        "sort": params.sort,
        "clusters": list(fleet),
        "page": Paginator(rows, PAGE_SIZE).get_page(params.page),
        "error_count": sum(row.finding.severity is Severity.ERROR for row in rows),
        "warning_count": sum(row.finding.severity is Severity.WARNING for row in rows),
        "configs": sum(len(it.scene.configs) for it in fleet.values()),
        "is_filtered": bool(params.severity or params.effect or params.rule),
        "not_checked": queries.not_checked(fleet),
        "partly_known": queries.partly_known(fleet),
    }
    return render_page(request, "kubelet/findings.html", context)


def pools(request: HttpRequest) -> HttpResponse:
    context = _frame(request)
    try:
        params = PoolsPage.read(request.GET)
        fleet = queries.fleet_of(request.user, params)
        rows = sort_rows(queries.pools(fleet), params.sort, POOL_SORTS)
    except BadParameters as error:
        return render_page(request, "kubelet/pools.html", context | {"errors": error.messages})
    context |= {
        "params": params,
        "sort": params.sort,
        "clusters": list(fleet),
        "page": Paginator(rows, PAGE_SIZE).get_page(params.page),
        "losing": sum(bool(row.view.losses) for row in rows),
        "differences": list(queries.drift(fleet)),
        "partly_known": queries.partly_known(fleet),
    }
    return render_page(request, "kubelet/pools.html", context)


def pool(request: HttpRequest, name: str) -> HttpResponse:
    cluster = cluster_or_404(request, name)
    try:
        wanted = PoolPage.read(request.GET).pool
    except BadParameters as error:
        return render_page(request, "kubelet/pool.html", {"errors": error.messages})
    fleet = queries.fleet_of(request.user, queries.ClusterParams())
    views = fleet[cluster].pools
    view = next((view for view in views if wanted in ("", view.pool.name)), None)
    if view is None:
        raise Http404
    settings = queries.setting_rows(view.settings)
    on_pool = {layer.config.name for layer in view.layers} | {it.name for it in view.refused}
    own = {cluster: fleet[cluster]}
    found = sort_rows(queries.findings(own, queries.FindingParams()), "effect", FINDING_SORTS)
    context = {
        "cluster": cluster,
        "clusters": [cluster],
        "views": views,
        "view": view,
        "heirs": [other for other in views if other.follows(view.pool)],
        "findings": [row for row in found if row.finding.object in on_pool],
        "settings": [row for row in settings if row.origin is not Origin.DEFAULT],
        "defaults": [row for row in settings if row.origin is Origin.DEFAULT],
        "differences": list(queries.drift(fleet, view.pool.name)),
        "partly_known": queries.partly_known(own),
    }
    return render(request, "kubelet/pool.html", context)


def check(request: HttpRequest) -> HttpResponse:
    """Nothing is stored, so viewers may post too. A link can name a stored config to start from."""
    try:
        data = request.POST if request.method == "POST" else _linked(request)
    except BadParameters as error:
        return render_page(request, "kubelet/check.html", {"errors": error.messages})
    form = PasteForm(data, Cluster.objects.visible_to(request.user))
    context = _frame(request) | {"form": form}
    if not form.is_valid():
        context["errors"] = {name: messages[0] for name, messages in form.errors.items()}
    elif (text := form.cleaned_data["text"]).strip():
        cluster = form.cleaned_data["cluster"]
        fleet = assess([cluster]) if cluster else {}
        context |= {
            "verdict": judge_paste(text, form.cleaned_data["release"], fleet.get(cluster)),
            "cluster": cluster,
            "clusters": list(fleet),
            "partly_known": queries.partly_known(fleet),
        }
    return render_page(request, "kubelet/check.html", context)


def _linked(request: HttpRequest) -> dict[str, str]:
    params = CheckPage.read(request.GET)
    if not params.config:
        return {"cluster": params.cluster}
    cluster = cluster_or_404(request, params.cluster)
    for config in assess([cluster])[cluster].scene.configs:
        if config.name == params.config:
            return {"cluster": cluster.name, "text": as_yaml(config.manifest)}
    raise Http404


def _frame(request: HttpRequest) -> dict[str, Any]:
    """The names are a lazy query, which a fragment never runs."""
    return {
        "cluster_names": Cluster.objects.visible_to(request.user).values_list("name", flat=True)
    }

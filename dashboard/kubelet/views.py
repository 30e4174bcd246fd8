"""These views show the fleet's kubelet findings, its pools, and one pool."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import Count, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render

from collectors.clusters.models import Cluster
from collectors.clusters.trust import trust_in, with_sources
from collectors.findings.answers import PAGE_SECONDS, bring_up_to_date, may_have_more_findings
from collectors.kubelet.config.settings import Origin
from collectors.kubelet.inventory import load_inventory
from collectors.kubelet.models import ClusterRow, FindingRow, PoolRow
from collectors.kubelet.sources import SOURCE
from collectors.manifests.report import ITEM_KEYS, Effect
from collectors.storage.bulk import chunks, ids_in
from dashboard.kubelet import drift, queries
from dashboard.kubelet.effective import setting_rows
from dashboard.web.exports import csv_response
from dashboard.web.pages import cluster_or_404, render_page
from dashboard.web.paging import numbered_page
from dashboard.web.params import BadParameters, Params

PAGE_SIZE = 50


class PoolPageParams(Params):
    pool: str = ""


def findings(request: HttpRequest) -> HttpResponseBase:
    context: dict[str, Any] = {"effects": [it for it in Effect if it is not Effect.REMOVED]}
    try:
        params = queries.FindingsPageParams.read(request.GET)
    except BadParameters as error:
        return render_page(request, "kubelet/findings.html", context | {"errors": error.messages})
    clusters, rows = (
        params.clusters(request.user),
        params.findings(request.user).order_by(*params.order),
    )
    if params.format:
        bring_up_to_date(clusters, "kubelet")
        return csv_response("kubelet.csv", ["cluster", *ITEM_KEYS], _csv_rows(rows))
    context |= _list_context(request, params) | {"sort": params.sort}
    counts = queries.count_by_severity(rows)
    page = numbered_page(rows, params.page, PAGE_SIZE, sum(counts.values()))
    linked = Cluster.objects.in_bulk({row.cluster_id for row in page})
    context |= {
        "page": page,
        "counts": counts,
        "findings": [(linked[it.cluster_id], it.finding) for it in page if it.cluster_id in linked],
    }
    if not page:
        context["has_clusters"] = clusters.exists()
        context["is_doubted"] = may_have_more_findings(clusters, "kubelet")
    return render_page(request, "kubelet/findings.html", context)


def pools(request: HttpRequest) -> HttpResponse:
    try:
        params = queries.PoolsPageParams.read(request.GET)
    except BadParameters as error:
        return render_page(request, "kubelet/pools.html", {"errors": error.messages})
    context, rows = _list_context(request, params), params.pools(request.user)
    counts = rows.aggregate(total=Count("pk"), losing=Count("pk", filter=Q(lost_count__gt=0)))
    page = numbered_page(
        rows.defer("settings").order_by(*params.order), params.page, PAGE_SIZE, counts["total"]
    )
    context |= {
        "sort": params.sort,
        "page": page,
        "pools": _with_doubts(page),
        "drift": drift.drift_among(rows),
    }
    return render_page(request, "kubelet/pools.html", context | counts)


def pool(request: HttpRequest, name: str) -> HttpResponse:
    cluster = cluster_or_404(request, name)
    try:
        wanted = PoolPageParams.read(request.GET).pool
    except BadParameters as error:
        return render_page(request, "kubelet/pool.html", {"errors": error.messages})
    inventory = load_inventory(cluster)
    state = next((state for state in inventory.pools if wanted in ("", state.pool.name)), None)
    if state is None:
        raise Http404
    fleet = queries.PoolsPageParams.model_validate({"pool": state.pool.name})
    bring_up_to_date(fleet.clusters(request.user), "kubelet", seconds=PAGE_SECONDS)
    settings = setting_rows(state.settings)
    on_pool = {layer.config.name for layer in state.layers} | {it.name for it in state.refused}
    found = sorted(inventory.report.findings, key=lambda finding: (finding.effect.rank, finding))
    context = {
        "cluster": cluster,
        "clusters": [cluster],
        "doubt": trust_in(cluster, [SOURCE.name]).brief,
        "lacking": [cluster] * inventory.files_lack_configs,
        "states": inventory.pools,
        "state": state,
        "is_known": inventory.knows(state),
        "not_checked": [
            it for it in inventory.report.not_checked if it.object in {*on_pool, state.pool.name}
        ],
        "heirs": [other for other in inventory.pools if other.follows(state.pool)],
        "findings": [(cluster, finding) for finding in found if finding.object in on_pool],
        "settings": [row for row in settings if row.origin is not Origin.DEFAULT],
        "defaults": [row for row in settings if row.origin is Origin.DEFAULT],
        "drift": drift.drift_among(fleet.pools(request.user)),
    }
    return render(request, "kubelet/pool.html", context)


def _list_context(request: HttpRequest, params: queries.FleetParams) -> dict[str, Any]:
    """Bring the stored rows up to date, and return what both lists say about their evidence."""
    clusters = params.clusters(request.user)
    bring_up_to_date(clusters, "kubelet", seconds=PAGE_SECONDS)
    coverage = queries.coverage(params.rows(ClusterRow, request.user))
    return {"params": params, "clusters": clusters, **coverage}


def _csv_rows(rows: QuerySet[FindingRow]) -> Iterator[Sequence[object]]:
    """Read in short queries, so that a slow download holds no cursor and little memory."""
    for ids in chunks(list(rows.values_list("pk", flat=True))):
        for row in rows.filter(pk__in=ids_in(ids)):
            yield [row.cluster_name, *row.finding.as_item().values()]


def _with_doubts(rows: Sequence[PoolRow]) -> list[tuple[PoolRow, Cluster, str]]:
    """Return each pool with its cluster, and with the reason to doubt it if there is one."""
    found = Cluster.objects.filter(pk__in=ids_in({row.cluster_id for row in rows}))
    doubts = {
        it.pk: (it, trust_in(it, [SOURCE.name]).brief) for it in with_sources(found, SOURCE.name)
    }
    return [(row, *doubts[row.cluster_id]) for row in rows if row.cluster_id in doubts]

"""These views serve the fleet page, and the labels that it can be grouped by."""

from collections import Counter
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import format_html_join

from collectors.clusters.models import Cluster
from collectors.findings.answers import PAGE_SECONDS, bring_up_to_date
from collectors.storage.database import bytes_in_use
from dashboard.clusters.queries import server_contexts
from dashboard.fleet import counting, facets
from dashboard.fleet.queries import COLUMNS, FleetParams, Ranking
from dashboard.fleet.rows import rows_of
from dashboard.web.cluster_filter import SUGGESTIONS
from dashboard.web.pages import render_page
from dashboard.web.paging import numbered_page
from dashboard.web.params import BadParameters

ROWS_ON_A_PAGE = 50


def overview(request: HttpRequest) -> HttpResponse:
    if not Cluster.objects.visible_to(request.user).exists():
        context = {"server_contexts": server_contexts(request.user)}
        return render(request, "fleet/welcome.html", context)
    try:
        params = FleetParams.read(request.GET)
    except BadParameters as error:
        return render_page(request, "fleet/overview.html", {"errors": error.messages})
    waiting = bring_up_to_date(params.searched(request.user), seconds=PAGE_SECONDS)
    return render_page(
        request,
        "fleet/overview.html",
        {
            **_results(request, params, is_up_to_date=not waiting),
            "params": params,
            "sort": params.sort,
            "columns": COLUMNS,
            "waiting": waiting,
            "storage": bytes_in_use() if request.user.is_superuser else None,
            "max_events": settings.MAX_EVENTS,
        },
    )


def _results(request: HttpRequest, params: FleetParams, is_up_to_date: bool) -> dict[str, Any]:
    matching, chosen, label = params.matching(request.user), params.facets, params.group.strip()
    fleet = counting.count_alike(matching, is_up_to_date, label)
    counts = counting.totals(fleet, chosen)
    if params.show:
        fleet = [alike for alike in fleet if alike.show == params.show]
    results = {"counts": counts, "facets": counting.facet_tiles(fleet, chosen, request.GET)}
    if label:
        page = numbered_page(counting.by_label(fleet, chosen), params.page, ROWS_ON_A_PAGE)
        groups = [counting.group_of(members, label, request.GET) for members in page]
        return {**results, "page": page, "groups": groups}
    ranking = Ranking(facets.narrow(matching, chosen, is_up_to_date), is_up_to_date)
    ids = ranking.ids_in_order(params.sort, params.show)
    page = numbered_page(ids, params.page, ROWS_ON_A_PAGE, counts[params.show or "all"])
    return {**results, "page": page, "rows": rows_of(list(page))}


def suggest_labels(request: HttpRequest) -> HttpResponse:
    """Suggest the keys that most clusters have, of those that hold the typed text."""
    typed = request.GET.get("group", "").strip().lower()
    labels = Cluster.objects.visible_to(request.user).values_list("labels", flat=True)
    counts = Counter(key for each in labels for key in each if typed in key.lower())
    keys = sorted(counts, key=lambda key: ("/" in key, -counts[key], key))[:SUGGESTIONS]
    return HttpResponse(format_html_join("", '<option value="{}"></option>', zip(keys)))

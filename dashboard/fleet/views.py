"""This view serves the fleet page."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from collectors.clusters.models import Cluster
from collectors.findings.answers import PAGE_SECONDS, bring_up_to_date
from collectors.storage.database import bytes_in_use
from dashboard.clusters.queries import server_contexts
from dashboard.fleet.queries import COLUMNS, FleetParams, Ranking
from dashboard.fleet.rows import rows_of
from dashboard.web.pages import render_page
from dashboard.web.paging import numbered_page
from dashboard.web.params import BadParameters

CLUSTERS_ON_A_PAGE = 50


def overview(request: HttpRequest) -> HttpResponse:
    if not Cluster.objects.visible_to(request.user).exists():
        context = {"server_contexts": server_contexts(request.user)}
        return render(request, "fleet/welcome.html", context)
    try:
        params = FleetParams.read(request.GET)
    except BadParameters as error:
        return render_page(request, "fleet/overview.html", {"errors": error.messages})
    waiting = bring_up_to_date(params.searched(request.user), seconds=PAGE_SECONDS)
    ranking = Ranking(params.matching(request.user), is_up_to_date=not waiting)
    counts = ranking.counts()
    ids = ranking.ids_in_order(params.sort, params.show)
    page = numbered_page(ids, params.page, CLUSTERS_ON_A_PAGE, counts[params.show or "all"])
    return render_page(
        request,
        "fleet/overview.html",
        {
            "params": params,
            "sort": params.sort,
            "columns": COLUMNS,
            "counts": counts,
            "waiting": waiting,
            "page": page,
            "rows": rows_of(list(page)),
            "storage": bytes_in_use() if request.user.is_superuser else None,
            "max_events": settings.MAX_EVENTS,
        },
    )

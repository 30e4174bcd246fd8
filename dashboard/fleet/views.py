"""These views serve the fleet page, and the page of one cluster."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from collectors.clusters.models import Cluster
from collectors.clusters.trust import unresolved_reads
from collectors.findings.answers import PAGE_SECONDS, bring_up_to_date
from collectors.storage.database import bytes_in_use
from dashboard.clusters.queries import server_contexts
from dashboard.clusters.views import panel
from dashboard.findings.groups import groups_of, ranked_groups
from dashboard.findings.queries import FindingsPageParams
from dashboard.fleet.queries import COLUMNS, FleetParams, Ranking
from dashboard.fleet.rows import rows_of
from dashboard.web.pages import cluster_or_404, render_page
from dashboard.web.paging import numbered_page
from dashboard.web.params import BadParameters

CLUSTERS_ON_A_PAGE = 50
FINDINGS_ON_A_CLUSTER = 8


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


def cluster(request: HttpRequest, name: str) -> HttpResponse:
    found = cluster_or_404(request, name)
    bring_up_to_date(Cluster.objects.filter(pk=found.pk))
    findings = found.findings.filter(until=None)
    groups = groups_of(findings, ranked_groups(findings)[:FINDINGS_ON_A_CLUSTER])
    name_on_hub = found.name_on_hub or found.name
    about_it = FindingsPageParams.model_validate({"cluster": [name_on_hub]})
    return render_page(
        request,
        "fleet/cluster.html",
        {
            **panel(found),
            "row": next(iter(rows_of([found.pk])), None),
            "groups": groups,
            "findings_shown": sum(group.count for group in groups),
            "name_on_hub": name_on_hub,
            "on_hubs": about_it.count_on_hubs(request.user),
            "reads_in_part": unresolved_reads(found),
            "gaps": found.gaps.order_by("-end", "pk")[:20],
            "upgrades": found.upgrades.order_by("-at", "pk")[:10],
        },
    )

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from collectors.clusters.models import Cluster
from collectors.storage.database import bytes_in_use
from collectors.subjects.summary import Tone
from dashboard.clusters.queries import server_contexts
from dashboard.clusters.views import panel
from dashboard.fleet.queries import COLUMNS, SORTS, fleet_rows
from dashboard.web.pages import cluster_or_404, render_page, sort_rows
from dashboard.web.params import BadParameters, Params


class FleetParams(Params):
    sort: str = "-worst"
    label: list[str] = []


def overview(request: HttpRequest) -> HttpResponse:
    rows = fleet_rows(Cluster.objects.visible_to(request.user))
    if not rows:
        context = {"server_contexts": server_contexts(request.user)}
        return render(request, "fleet/welcome.html", context)
    try:
        params = FleetParams.read(request.GET)
        rows = [
            row
            for row in sort_rows(rows, params.sort, SORTS)
            if row.cluster.has_labels(params.label)
        ]
    except BadParameters as error:
        return render_page(request, "fleet/overview.html", {"errors": error.messages})
    return render_page(
        request,
        "fleet/overview.html",
        {
            "rows": rows,
            "columns": COLUMNS,
            "sort": params.sort,
            "labels": params.label,
            "has_samples": any(row.cluster.is_sample for row in rows),
            "storage": bytes_in_use() if request.user.is_superuser else None,
            "max_events": settings.MAX_EVENTS,
            "troubled": sum(row.tones[0] >= Tone.WARN for row in rows),
            "unknown": sum(row.tones[0] == Tone.UNKNOWN for row in rows),
        },
    )


def cluster(request: HttpRequest, name: str) -> HttpResponse:
    found = cluster_or_404(request, name)
    (row,) = fleet_rows(Cluster.objects.filter(pk=found.pk))
    return render_page(
        request,
        "fleet/cluster.html",
        {
            **panel(found),
            "cards": row.titled_cells,
            "gaps": found.gaps.order_by("-end", "pk")[:20],
            "upgrades": found.upgrades.order_by("-at", "pk")[:10],
        },
    )

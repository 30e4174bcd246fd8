"""This view serves the page of one cluster."""

from django.http import HttpRequest, HttpResponse

from collectors.clusters.models import Cluster
from collectors.clusters.trust import unresolved_reads
from collectors.findings.answers import bring_up_to_date
from dashboard.clusters.views import panel
from dashboard.findings.groups import groups_of, ranked_groups
from dashboard.findings.queries import FindingsPageParams
from dashboard.fleet.rows import rows_of
from dashboard.web.pages import cluster_or_404, render_page

FINDINGS_ON_A_CLUSTER = 8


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

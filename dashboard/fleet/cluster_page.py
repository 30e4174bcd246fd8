"""This view serves the page of one cluster."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from collectors.clusters.models import Cluster
from collectors.clusters.trust import reasons_for_doubt
from collectors.findings.answers import bring_up_to_date
from collectors.health.parts import Parts, parts_of
from collectors.subjects.summary import Tone
from dashboard.clusters.views import panel
from dashboard.events.patterns import folds
from dashboard.findings.groups import groups_of, ranked_groups
from dashboard.findings.queries import FindingsPageParams
from dashboard.fleet.machines import machines_of
from dashboard.fleet.rows import rows_of
from dashboard.fleet.support import support_summary
from dashboard.timeline.chart import Chart
from dashboard.timeline.queries import Places
from dashboard.timeline.updates import update_story
from dashboard.timeline.window import TimelineParams, Window
from dashboard.web.pages import cluster_or_404, render_page

FINDINGS_ON_A_CLUSTER = 5
NOISIEST = 5


def cluster(request: HttpRequest, name: str) -> HttpResponse:
    found = cluster_or_404(request, name)
    bring_up_to_date(Cluster.objects.filter(pk=found.pk))
    row, [parts] = next(iter(rows_of([found.pk])), None), parts_of([found])
    return render_page(
        request,
        "fleet/cluster.html",
        {
            **panel(found),
            **_findings(request, found),
            **_last_day(request, parts),
            **machines_of(parts),
            "row": row,
            "support": support_summary(parts),
            "sources_are_well": row and row.collection.tone <= Tone.OK,
            "reads_in_part": reasons_for_doubt(found, found.reads_in_part),
            "gaps": found.gaps.order_by("-end", "pk")[:20],
            "upgrades": found.upgrades.order_by("-at", "pk")[:10],
        },
    )


def _findings(request: HttpRequest, found: Cluster) -> dict[str, Any]:
    findings = found.findings.filter(until=None)
    # What is broken now comes before what would break an upgrade.
    ranked = [
        *ranked_groups(findings.filter(subject="health"))[:FINDINGS_ON_A_CLUSTER],
        *ranked_groups(findings.exclude(subject="health"))[:FINDINGS_ON_A_CLUSTER],
    ]
    groups = groups_of(findings, ranked[:FINDINGS_ON_A_CLUSTER])
    name_on_hub = found.managed_name
    about_it = FindingsPageParams.model_validate({"cluster": [name_on_hub]})
    return {
        "groups": groups,
        "findings_shown": sum(group.count for group in groups),
        "name_on_hub": name_on_hub,
        "on_hubs": about_it.count_on_hubs(request.user),
    }


def _last_day(request: HttpRequest, parts: Parts) -> dict[str, Any]:
    params = TimelineParams.model_validate({"cluster": [parts.cluster.name]})
    window = Window.of(Places(request.user, [parts.cluster]), params)
    chart = Chart(window, is_strip=True)
    return {
        "chart": chart,
        "story": update_story(parts, window.since, window.until),
        "noisiest": folds(window.warnings)[:NOISIEST] if chart.warnings else [],
    }

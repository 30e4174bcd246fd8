"""A cluster's page is its checklist, with what blocks first and what passed last."""

from typing import Annotated, Literal

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from collectors.clusters.models import Cluster
from collectors.objects.kinds import CLUSTER_VERSION
from collectors.subjects.registry import subjects
from collectors.upgrades.by_hand import tasks_for
from collectors.upgrades.checks import CHECKS
from collectors.upgrades.judge import TONES
from collectors.upgrades.obstacles import Result
from collectors.upgrades.offers import newest_offers, offers_in
from collectors.upgrades.preflight import Preflight
from collectors.upgrades.route import later_releases
from dashboard.access.guards import operator_required
from dashboard.removals.pages import Content, page
from dashboard.upgrades.params import DestinationParams
from dashboard.upgrades.queries import preflight_of
from dashboard.upgrades.report import HEADINGS, markdown_report
from dashboard.web.choices import one_of
from dashboard.web.exports import download
from dashboard.web.pages import cluster_or_404

ITEMS_OF_A_CHECK = 10


class ChecklistParams(DestinationParams):
    # This names the check whose every item is shown, or is `offers` to show every offer.
    all: Annotated[str, one_of(["offers", *(check.name for check in CHECKS)])] | None = None
    format: Literal["md"] | None = None


@page("upgrades/cluster.html")
def cluster_page(request: HttpRequest, name: str) -> Content:
    params, cluster = ChecklistParams.read(request.GET), cluster_or_404(request, name)
    preflight = preflight_of(cluster, params.destination)
    if params.format:
        return download(f"{name}-preflight.md", "text/markdown", [markdown_report(preflight)])
    sections = {
        result: (heading, [each for each in preflight.checks if each.result is result])
        for result, heading in HEADINGS.items()
    }
    quiet = [sections.pop(result) for result in (Result.PASS, Result.NOT_APPLICABLE)]
    sources = [] if cluster.is_snapshot else cluster.sources_in_order(*_sources())
    offers = offers_in(preflight.facts.one(CLUSTER_VERSION, "version"))
    return {
        "params": params,
        "cluster": cluster,
        "preflight": preflight,
        "route": preflight.route,
        "tone": TONES[preflight.outcome],
        "counts": _counts(preflight),
        "sections": sections,
        "quiet_sections": quiet,
        "items_shown": ITEMS_OF_A_CHECK,
        "tasks": tasks_for(preflight.facts, preflight.route),
        "offers": offers if params.all == "offers" else newest_offers(offers, params.target),
        "offer_count": len(offers),
        "targets": [*later_releases(preflight.route.running), *(it.version for it in offers[:20])],
        "busy": not cluster.paused and any(source.is_busy for source in sources),
        "oldest_read": min(filter(None, (it.last_success for it in sources)), default=None),
    }


@require_POST
@operator_required
def check_again(request: HttpRequest, name: str) -> HttpResponse:
    cluster: Cluster = cluster_or_404(request, name)
    cluster.poll_soon(*_sources())
    query = request.GET.urlencode()
    return redirect(reverse("upgrades-cluster", args=[name]) + (f"?{query}" if query else ""))


def _sources() -> set[str]:
    return {*subjects["upgrades"].sources, *subjects["upgrades"].also_reads}


def _counts(preflight: Preflight) -> dict[str, int]:
    unknown = sum(each.result is Result.UNKNOWN for each in preflight.checks)
    of_items = {it.value: preflight.count(it) for it in (Result.BLOCK, Result.WARN, Result.WAIVED)}
    return of_items | {"unknown": unknown}

"""The page at /upgrades/ shows the fleet against a target: the plan, then clusters by checks."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any, Literal, NamedTuple

from django.db.models import Count, F, Min, Q, QuerySet, Sum
from django.db.models.functions import Substr
from django.http import HttpRequest
from django.utils import timezone
from django.utils.text import capfirst
from pydantic import Field

from collectors.clusters.models import Cluster
from collectors.formats.releases import Minor, minor_of
from collectors.subjects.summary import Tone
from collectors.upgrades.checks import CHECKS
from collectors.upgrades.judge import TONES
from collectors.upgrades.models import ChecklistRollup, FixRollup
from collectors.upgrades.obstacles import Result
from collectors.upgrades.preflight import Outcome, headline
from collectors.upgrades.route import Release, later_releases, route_to
from collectors.upgrades.tables.support import Phase, phase_given
from dashboard.removals.fleet import current_rollups
from dashboard.removals.pages import Content, page
from dashboard.removals.params import Search
from dashboard.upgrades.params import DestinationParams
from dashboard.web.choices import one_of
from dashboard.web.cluster_filter import ClusterParams
from dashboard.web.exports import csv_response
from dashboard.web.paging import numbered_page

CLUSTERS_ON_A_PAGE, FIRST_FIXES, MOST_FIXES = 50, 5, 200
CHECK_NAMES = [check.name for check in CHECKS]
ORDERS: dict[str, list[Any]] = {
    "verdict": ["outcome", "-blockers", "-warnings"],
    "-verdict": ["-outcome", "blockers", "warnings"],
    "cluster": [],
    "-cluster": ["-cluster__name"],
    "version": ["kubernetes_minor", "patch"],
    "-version": ["-kubernetes_minor", "-patch"],
    "support": [F("support_ends").asc(nulls_first=True)],
    "-support": [F("support_ends").desc(nulls_last=True)],
}
_RESULTS = list(Result)
_TROUBLE = [str(result.rank) for result in (Result.BLOCK, Result.UNKNOWN, Result.WARN)]


class FleetParams(DestinationParams, ClusterParams):
    q: Search = ""
    verdict: Literal["blocked", "unknown", "waived", "ready", "there"] | None = None
    check: Annotated[str, one_of(CHECK_NAMES)] | None = None
    # These two choose the clusters behind a number in the plan.
    fix: int | None = Field(None, ge=-(2**63), lt=2**63)
    effect: Literal["frees", "blocks"] = "blocks"
    plan: Literal["all"] | None = None
    sort: Annotated[str, one_of(ORDERS, "Sort by")] = "verdict"
    page: int = Field(1, ge=1)
    format: Literal["csv"] | None = None


class Row(NamedTuple):
    cluster: Cluster
    running: Release
    rollup: ChecklistRollup
    headline: str
    tone: Tone
    # There is one for each check, or none if the cluster has no such upgrade ahead of it.
    results: list[Result]

    @property
    def is_support_ending(self) -> bool:
        ends = self.rollup.support_ends
        return phase_given(ends, timezone.now().date()) in (Phase.ENDING, Phase.ENDED)


@page("upgrades/fleet.html")
def fleet_page(request: HttpRequest) -> Content:
    params = FleetParams.read(request.GET)
    clusters = params.clusters(request.user)
    clusters = clusters.filter(name__icontains=params.q) if params.q else clusters
    holding = current_rollups(clusters, "upgrades", params.position, waits=bool(params.format))
    everyone, fixes = ChecklistRollup.objects.filter(holding), FixRollup.objects.filter(holding)
    listed = _narrowed(everyone, fixes, params).order_by(*ORDERS[params.sort], "cluster__name")
    if params.format:
        return _csv(listed, params)
    outcomes, running = _outcomes(everyone)
    is_narrowed = params.verdict or params.check or params.fix is not None
    count = None if is_narrowed else outcomes.total()
    shown = numbered_page(
        listed.values_list("pk", flat=True), params.page, CLUSTERS_ON_A_PAGE, count
    )
    rollups = ChecklistRollup.objects.select_related("cluster").in_bulk(list(shown))
    size = clusters.count()
    return {
        "params": params,
        "sort": params.sort,
        "clusters": clusters,
        "size": size,
        "unassessed": max(0, size - outcomes.total()),
        "outcomes": {outcome.name.lower(): outcomes[outcome] for outcome in Outcome},
        "targets": sorted(
            {it.number for each in running for it in later_releases(each) if it.number}
        ),
        **_plan(fixes, params),
        "checks": CHECKS,
        "page": shown,
        "rows": [_row(rollups[pk], params) for pk in shown if pk in rollups],
    }


def _narrowed(
    rollups: QuerySet[ChecklistRollup], fixes: QuerySet[FixRollup], params: FleetParams
) -> QuerySet[ChecklistRollup]:
    if params.verdict:
        rollups = rollups.filter(outcome=Outcome[params.verdict.upper()])
    if params.check:
        result = Substr("results", CHECK_NAMES.index(params.check) + 1, 1)
        rollups = rollups.alias(result=result).filter(
            result__in=_TROUBLE, outcome__lt=Outcome.THERE
        )
    if params.fix is not None:
        helped = fixes.filter(Q(frees=1) if params.effect == "frees" else Q(), key=params.fix)
        rollups = rollups.filter(cluster__in=helped.values("cluster"))
    return rollups


def _outcomes(rollups: QuerySet[ChecklistRollup]) -> tuple[Counter[Outcome], set[Release]]:
    """Return the number of clusters with each outcome, and the releases that they run."""
    outcomes: Counter[Outcome] = Counter()
    running = set()
    groups = rollups.values_list("outcome", "kubernetes_minor", "openshift").annotate(
        Count("cluster")
    )
    for outcome, minor, openshift, count in groups:
        outcomes[Outcome(outcome)] += count
        running.add(_release(minor, openshift))
    return outcomes, running


def _plan(fixes: QuerySet[FixRollup], params: FleetParams) -> dict[str, Any]:
    """Rank the fixes by the clusters that each one frees, and then by those that it blocks."""
    sums = fixes.values("key").annotate(freed=Sum("frees"), blocked=Count("*"), example=Min("pk"))
    most = MOST_FIXES if params.plan else FIRST_FIXES
    ranked = list(sums.order_by("-freed", "-blocked", "key")[: most + 1])
    examples = FixRollup.objects.in_bulk([each["example"] for each in ranked])
    plan = [
        {**it, "example": examples[it["example"]]} for it in ranked if it["example"] in examples
    ]
    return {"plan": plan[:most], "has_more_fixes": len(ranked) > most}


def _release(minor: int, openshift: str, patch: int | None = None) -> Release:
    return Release(Minor(1, minor) if minor else None, minor_of(openshift), patch)


def _row(rollup: ChecklistRollup, params: FleetParams) -> Row:
    running = _release(rollup.kubernetes_minor, rollup.openshift, rollup.patch)
    outcome, route = Outcome(rollup.outcome), route_to(params.destination, running)
    results = [] if outcome is Outcome.THERE else [_RESULTS[int(it)] for it in rollup.results]
    text = capfirst(headline(outcome, route))
    return Row(rollup.cluster, running, rollup, text, TONES[outcome], results)


def _csv(rollups: QuerySet[ChecklistRollup], params: FleetParams) -> Content:
    def lines() -> Iterator[list[object]]:
        for rollup in rollups.select_related("cluster").iterator():
            row = _row(rollup, params)
            running, ends = str(row.running) if row.running.number else "", rollup.support_ends
            start = [row.cluster.name, running, row.headline, rollup.blockers, rollup.warnings]
            yield [*start, str(ends or ""), *map(str, row.results)]

    header = ["cluster", "runs", "verdict", "blockers", "warnings", "support_ends", *CHECK_NAMES]
    return csv_response("upgrades.csv", header, lines())

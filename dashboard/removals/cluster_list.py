"""The page at /removals/ lists each cluster's verdict for a target and the two releases after."""

from typing import Literal, NamedTuple

from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest
from django.urls import reverse

from collectors.clusters.models import Cluster, ClusterQuerySet
from collectors.fields import digest
from collectors.formats.releases import openshift_with
from collectors.removals.models import CallerRollup, VerdictRollup, holding_for
from collectors.removals.readiness.owners import short_name
from collectors.removals.readiness.summary import summary_of
from collectors.removals.readiness.verdict import Outcome, Readiness, assess
from collectors.removals.target import Target
from collectors.subjects.summary import Summary
from dashboard.removals.exports import readiness_csv
from dashboard.removals.fleet import PAGE_SIZE, Fleet, ListParams
from dashboard.removals.pages import Content, page
from dashboard.removals.queries import assessed_in_order

ORDERS = {
    "verdict": ["outcome", "-blocking_apis", "cluster__name"],
    "-verdict": ["-outcome", "blocking_apis", "cluster__name"],
    "cluster": ["cluster__name"],
    "-cluster": ["-cluster__name"],
    "version": ["minor", "cluster__name"],
    "-version": ["-minor", "cluster__name"],
}
EFFECTS = {"frees": Q(frees=1), "blocks": Q(blocks=1), "may block": Q(blocks=0)}


class ClusterListParams(ListParams):
    verdict: Literal["blocked", "unknown", "waived", "ready", "past"] | None = None
    # These two choose the clusters behind a number in the worklist.
    caller: str | None = None
    effect: Literal["frees", "blocks", "may block"] = "blocks"
    sort: Literal["verdict", "-verdict", "cluster", "-cluster", "version", "-version"] = "verdict"

    @property
    def caller_name(self) -> str:
        return short_name(self.caller or "")


class Row(NamedTuple):
    cluster: Cluster
    readiness: Readiness
    url: str
    # There is one for the target, and one for each of the two releases that an EUS jump may add.
    summaries: list[Summary | None]


@page("removals/cluster_list.html")
def cluster_list(request: HttpRequest) -> Content:
    params = ClusterListParams.read(request.GET)
    fleet = Fleet(_chosen_clusters(request, params), params)
    rollups = VerdictRollup.objects.filter(fleet.rollups).order_by(*ORDERS[params.sort])
    count = fleet.outcomes.total()
    if params.verdict:
        outcome = Outcome[params.verdict.upper()]
        rollups, count = rollups.filter(outcome=outcome), fleet.outcomes[outcome]
    if params.format:
        ids = list(rollups.values_list("cluster", flat=True))
        return readiness_csv("removals.csv", assessed_in_order(ids, params.release))
    paginator = Paginator(rollups.values_list("cluster", "outcome"), PAGE_SIZE)
    paginator.count = count
    shown = paginator.get_page(params.page)
    stored = dict(shown.object_list)
    rows = [_row(*each, params) for each in assessed_in_order(list(stored), params.release)]
    # The rows are assessed as of now, and the headline must not contradict them.
    fleet.outcomes.subtract(Outcome(stored[row.cluster.pk]) for row in rows)
    fleet.outcomes.update(row.readiness.outcome for row in rows)
    return fleet.context | {"sort": params.sort, "page": shown, "rows": rows}


def _chosen_clusters(request: HttpRequest, params: ClusterListParams) -> ClusterQuerySet:
    clusters = params.clusters(request.user)
    if params.q:
        clusters = clusters.filter(name__icontains=params.q)
    if params.caller:
        affected = CallerRollup.objects.filter(
            holding_for(params.position), EFFECTS[params.effect], key=digest(params.caller)
        )
        clusters = clusters.filter(pk__in=affected.values("cluster"))
    return clusters


def _row(cluster: Cluster, readiness: Readiness, params: ClusterListParams) -> Row:
    url = reverse("removals-cluster", args=[cluster.name])
    summaries: list[Summary | None] = [summary_of(readiness, url + params.keep_target), None, None]
    if release := readiness.target and readiness.target.kubernetes:
        for column, later in enumerate([release.next, release.next.next], 1):
            if readiness.evidence.is_openshift and not openshift_with(later):
                break  # OpenShift has no number for it yet.
            answer = assess(readiness.evidence, Target(later))
            summaries[column] = summary_of(answer, f"{url}?target={later}")
    return Row(cluster, readiness, url, summaries)

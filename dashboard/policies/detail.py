"""A policy's page, and the comparison of two of its messages."""

from django.core.paginator import Paginator
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse

from collectors.clusters.models import Cluster
from collectors.policies.blind_spots import SOURCES
from collectors.policies.causes import EXPLANATIONS, cause_of
from collectors.policies.messages.compare import compare
from collectors.policies.messages.meaning import fingerprint
from collectors.policies.models import ComplianceEvent, Episode, Template
from collectors.policies.records import Origin
from dashboard.policies import history
from dashboard.policies.drawing import chart_of
from dashboard.policies.episodes import diagnosed
from dashboard.policies.params import RANGES, CompareParams, PolicyParams
from dashboard.policies.queries import churn, clusters_for
from dashboard.policies.rows import Policy, Row, counted_once
from dashboard.policies.views import SORTS
from dashboard.web.pages import render_page, sort_rows
from dashboard.web.params import BadParameters

PAGE = 50
DIAGNOSED = 6


def policy(request: HttpRequest) -> HttpResponse:
    try:
        params = PolicyParams.read(request.GET)
    except BadParameters as error:
        return render_page(request, "policies/policy.html", {"errors": error.messages})
    visible = clusters_for(request.user)
    window = params.window(visible)
    rows = churn(window, origin=params.origin, policy=params.policy)
    rows = [
        row for row in rows if not params.managed_cluster or row.place in params.managed_cluster
    ]
    rows = sort_rows(rows, "-worst", SORTS)
    row = next((each for each in rows if params.template in (None, each.pk)), None)
    if not row:
        raise Http404
    events = history.events_of(row.pk, window)
    episodes = list(
        Episode.objects.filter(window.overlapping(), template=row.pk).order_by("-start", "kind")
    )
    folds = history.fold(events, episodes) if params.fold else history.unfolded(events)
    page = Paginator(folds[::-1], PAGE).get_page(params.page)
    history.add_texts(list(page))
    template = Template.objects.select_related("holder", "message").get(pk=row.pk)
    context = {
        "params": params,
        "ranges": RANGES,
        "total": Policy(params.origin, params.policy, counted_once(rows)),
        "rows": Paginator(rows, PAGE).get_page(params.rows),
        "clusters": list({each.cluster.pk: each.cluster for each in rows}.values()),
        "row": row,
        "source": SOURCES[row.origin],
        "template": template,
        "subscription": _subscription_of(row, template, visible),
        "chart": chart_of(events, row),
        "diagnosed": diagnosed([(row, each) for each in episodes[:DIAGNOSED]]),
        "episodes": len(episodes),
        "page": page,
    }
    return render_page(request, "policies/policy.html", context)


def _subscription_of(row: Row, template: Template, visible: list[Cluster]) -> Template | None:
    """Newer ACM only says "refer to the Subscription", which is on the managed cluster."""
    if row.kind != "OperatorPolicy":
        return None
    there = [each for each in visible if (each.hub_id, each.name_on_hub or each.name) == row.site]
    if row.managed_cluster in ("local-cluster", row.cluster.name):
        there.append(row.cluster)
    targets = template.targets.removeprefix("Subscription ")
    named = Q(targets=template.targets) if "/" in targets else Q(targets__endswith=f"/{targets}")
    found = Template.objects.filter(
        named, cluster__in=there, origin=Origin.SUBSCRIPTION, gone=False
    )
    return found.select_related("message", "cluster").order_by("policy", "cluster").first()


def comparison(request: HttpRequest) -> HttpResponse:
    try:
        chosen = CompareParams.read(request.GET).event
        if len(set(chosen)) != 2:
            raise BadParameters(event="Choose two events to compare.")
    except BadParameters as error:
        return render_page(request, "policies/compare.html", {"errors": error.messages})
    events = ComplianceEvent.objects.filter(cluster__in=Cluster.objects.visible_to(request.user))
    found = events.filter(pk__in=[pk for pk in chosen if 0 < pk < 2**63])
    pair = list(
        found.select_related("cluster", "template", "message").order_by("time", "message__digest")
    )
    if len(pair) != 2:
        raise Http404
    before, after = (event.message.text for event in pair)
    earlier, later = fingerprint(before), fingerprint(after)
    cause = cause_of(later, earlier)
    context = {
        "states": dict.fromkeys([earlier.state, later.state]),
        "pair": pair,
        "cause": cause,
        "explanation": EXPLANATIONS[cause],
        "differences": compare(before, after),
    }
    return render_page(request, "policies/compare.html", context)

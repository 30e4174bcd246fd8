"""This view serves a policy's page, which shows one of its templates on one cluster."""

from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse

from collectors.clusters.models import Cluster
from collectors.findings.answers import PAGE_SECONDS, bring_up_to_date
from collectors.policies.models import ComplianceEvent, Template
from collectors.policies.models.templates import policy_key_of
from collectors.policies.records import SOURCE_OF, Origin
from dashboard.policies import folding
from dashboard.policies.churn import Churn
from dashboard.policies.drawing import chart_of
from dashboard.policies.from_history import BY_POLICY, History
from dashboard.policies.notices import diagnosed
from dashboard.policies.params import RANGES, PolicyParams
from dashboard.policies.policy_list import counted_once
from dashboard.policies.queries import episodes_in
from dashboard.policies.rows import Row, add_bands, load_rows, sorted_ids
from dashboard.web.pages import render_page
from dashboard.web.params import BadParameters

PAGE = 50
DIAGNOSED = 6


def policy(request: HttpRequest) -> HttpResponse:
    try:
        params = PolicyParams.read(request.GET)
    except BadParameters as error:
        return render_page(request, "policies/policy.html", {"errors": error.messages})
    # Links must not carry old ticks along. htmx adds those that are ticked when one is followed.
    request.GET = query = request.GET.copy()  # type: ignore[assignment]
    query.pop("event", None)
    clusters, window = params.clusters(request.user), params.window()
    bring_up_to_date(clusters, "policies", seconds=PAGE_SECONDS)
    key = policy_key_of(params.origin, params.policy)
    templates = params.narrow(Template.objects.filter(policy_key=key, cluster__in=clusters))
    ids = sorted_ids(templates, window, "-worst")
    chosen = next((pk for pk in ids if params.template in (None, pk)), 0)
    elsewhere = Paginator(ids, PAGE).get_page(params.rows)
    rows = {row.pk: row for row in load_rows([*elsewhere, chosen], window)}
    if not (row := rows.get(chosen)):
        raise Http404
    add_bands(list(rows.values()), window)
    total, counted = Churn(), params.narrow(counted_once(clusters)).filter(policy_key=key)
    if len(ids) > 1:
        History(counted, window, BY_POLICY, {key: total}).add_counts()
    events = folding.events_of(row, window)
    episodes = episodes_in([row.pk], window).order_by("-start", "kind")
    every_episode = list(episodes)
    folds = folding.fold(events, every_episode) if params.fold else folding.unfolded(events)
    page = Paginator(folds[::-1], PAGE).get_page(params.page)
    folding.add_texts(list(page))
    template = Template.objects.select_related("holder", "message").get(pk=row.pk)
    out_of_sight = params.ticked - {fold.head.pk for fold in page}
    context = {
        "params": params,
        "ranges": RANGES,
        "total": total,
        "elsewhere": elsewhere,
        "rows": [rows[pk] for pk in elsewhere if pk in rows],
        "clusters": list({each.cluster.pk: each.cluster for each in rows.values()}.values()),
        "row": row,
        "source": SOURCE_OF[row.origin],
        "template": template,
        "subscription": _subscription_of(row, template, Cluster.objects.visible_to(request.user)),
        "chart": chart_of(events, row),
        "diagnosed": diagnosed(episodes, DIAGNOSED),
        "episodes": len(every_episode),
        "page": page,
        "ticked_elsewhere": ComplianceEvent.objects.filter(pk__in=out_of_sight, template=row.pk),
    }
    return render_page(request, "policies/policy.html", context)


def _subscription_of(row: Row, template: Template, visible: QuerySet[Cluster]) -> Template | None:
    """Find an OperatorPolicy's Subscription on its managed cluster.

    Newer ACM only says "refer to the Subscription", so the page shows what that says.
    """
    if row.kind != "OperatorPolicy":
        return None
    cluster, name = row.cluster, row.managed_cluster
    there = Q(hub=cluster) & (Q(name_on_hub=name) | Q(name_on_hub="", name=name))
    if name in ("", "local-cluster", cluster.name, cluster.name_on_hub):
        there |= Q(pk=cluster.pk)
    targets = template.targets.removeprefix("Subscription ")
    named = Q(targets=template.targets) if "/" in targets else Q(targets__endswith=f"/{targets}")
    found = Template.objects.filter(
        named, cluster__in=visible.filter(there), origin=Origin.SUBSCRIPTION, gone=False
    )
    return found.select_related("message", "cluster").order_by("policy", "cluster").first()

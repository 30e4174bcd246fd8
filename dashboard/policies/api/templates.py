"""The route /api/v1/policies lists each replica's templates, with their states and counts."""

from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest
from ninja import Query, Router
from pydantic import BaseModel, Field

from collectors.clusters.models import Cluster
from collectors.clusters.trust import trust_in
from collectors.findings.answers import bring_up_to_date
from collectors.policies.causes import Cause
from collectors.policies.models import Template
from collectors.policies.records import SOURCE_OF, Origin
from collectors.policies.states import State
from collectors.policies.window import Window
from dashboard.policies.api.choosing import PolicyState
from dashboard.policies.rows import ORDER, Row, load_rows
from dashboard.web.paging import ListParams, Page, decode_cursor, rows_after
from dashboard.web.params import Time

router = Router(tags=["policies"])


class PolicyParams(ListParams):
    cluster: list[str] = Field([], description="The cluster that was read, often a hub.")
    since: Time | None = Field(None, description="Count the events at or after this time.")
    until: Time | None = Field(None, description="Count the events before this time.")


class PolicyItem(BaseModel):
    cluster: str
    managed_cluster: str
    policy: str
    template: str
    origin: Origin
    state: PolicyState
    severity: str | None
    events: int
    meanings: int
    lower_bound: bool = Field(description="Some events may have been lost before they were read.")
    causes: dict[Cause, int] = Field(description="Those that occurred.")
    time_in_compliance: float | None = Field(description="A share, from 0 to 1.")
    episodes: list[str] = Field(description="`flood` and `flap`, while they go on.")
    fault: str | None = Field(description="Why it can't be evaluated.")
    deleted: bool
    recreated: bool
    doubt: str | None = Field(description="Why its cluster's data may be old or incomplete.")


@router.get("", response=Page[PolicyItem])
def list_policies(request: HttpRequest, params: Query[PolicyParams]) -> Page[PolicyItem]:
    """List each replica's templates, with their current state and their events by cause."""
    clusters = Cluster.objects.visible_to(request.user)
    clusters = clusters.filter(name__in=params.cluster) if params.cluster else clusters
    bring_up_to_date(clusters, "policies")
    templates = Template.objects.filter(cluster__in=_clusters_on_page(clusters, params))
    templates = templates.select_related("cluster")
    page, cursor = rows_after(templates.only(*ORDER.keys() - {"pk"}), params, ORDER)
    window = Window(since=params.since, until=params.until)
    return Page(items=list(map(item_of, load_rows([it.pk for it in page], window))), next=cursor)


def _clusters_on_page(clusters: QuerySet[Cluster], params: PolicyParams) -> list[int]:
    """Return the ids of the clusters that the page can reach, so that only theirs are sorted."""
    if params.cursor is not None:
        name = decode_cursor(params.cursor, tuple[str, str, str, str, int])[0]
        clusters = clusters.filter(name__gte=name)
    with_templates = clusters.filter(Exists(Template.objects.filter(cluster=OuterRef("pk"))))
    # The cursor's own cluster may have nothing left, and one more shows that there is a next page.
    return list(with_templates.order_by("name").values_list("pk", flat=True)[: params.limit + 2])


def item_of(row: Row) -> PolicyItem:
    sources = [SOURCE_OF[row.origin], *["managedclusters"] * bool(row.managed_cluster)]
    return PolicyItem(
        cluster=row.cluster.name,
        managed_cluster=row.place,
        policy=row.policy,
        template=row.template,
        origin=Origin(row.origin),
        state=State(row.state),
        severity=row.severity or None,
        events=row.events,
        meanings=row.meanings,
        lower_bound=row.lower_bound,
        causes={cause: row.causes[cause] for cause in Cause if row.causes[cause]},
        time_in_compliance=row.compliance,
        episodes=row.episode_kinds,
        fault=row.fault or None,
        deleted=row.gone and not row.is_unread,
        recreated=row.recreated,
        doubt=trust_in(row.cluster, sources).brief or None,
    )

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import BaseModel, Field

from collectors.policies.causes import Cause
from collectors.policies.models import Template
from collectors.policies.records import Origin
from collectors.policies.states import State
from collectors.policies.window import Window
from dashboard.policies.queries import churn, clusters_for
from dashboard.policies.rows import Row
from dashboard.web.paging import ListParams, Page, page_of
from dashboard.web.params import Time

PATH = "policies"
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
    state: State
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


@router.get("", response=Page[PolicyItem])
def list_policies(request: HttpRequest, params: Query[PolicyParams]) -> Page[PolicyItem]:
    """Each replica's templates, with their present state and their compliance events by cause."""
    visible = clusters_for(request.user)
    clusters = [each for each in visible if not params.cluster or each.name in params.cluster]
    window = Window(clusters, since=params.since, until=params.until)
    names = Template.objects.filter(cluster__in=clusters).values_list(
        "cluster__name", "managed_cluster", "policy", "name", "pk"
    )
    page = page_of(names, params, key=lambda each: tuple(map(str, each)))
    rows = {row.pk: row for row in churn(window, pk__in=[each[-1] for each in page.items])}
    items = [item_of(rows[pk]) for *_, pk in page.items if pk in rows]
    return Page(items=items, next=page.next)


def item_of(row: Row) -> PolicyItem:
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
        deleted=row.gone,
        recreated=row.recreated,
    )

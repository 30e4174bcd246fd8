"""The route /api/v1/policies/history lists a policy's events, each with its cause."""

from datetime import datetime

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import Field

from collectors.policies.causes import NOISE, Cause
from collectors.policies.models import ComplianceEvent
from collectors.policies.records import BEGINNING
from collectors.policies.states import split_state
from dashboard.policies.api.choosing import AboutTemplate, PolicyState, TemplateParams, about
from dashboard.policies.queries import EVENT_ORDER, events_in, real_changes
from dashboard.web.paging import Page, rows_after

ORDER = dict(zip(EVENT_ORDER, (datetime, int, int), strict=True))
router = Router(tags=["policies"])


class HistoryParams(TemplateParams):
    policy: list[str] = Field(min_length=1, description="A `policy` of the route `policies`.")
    cause: list[Cause] = []
    noise: bool = Field(True, description="If false, only the real changes are listed.")


class HistoryItem(AboutTemplate):
    id: int
    time: datetime
    state: PolicyState
    cause: Cause
    noise: bool
    message: str
    follows_gap: bool = Field(description="Events may be missing just before this one.")
    unseen_since: datetime | None = Field(description="When that gap began, if that is known.")


@router.get("", response=Page[HistoryItem])
def list_history(request: HttpRequest, params: Query[HistoryParams]) -> Page[HistoryItem]:
    """List a policy's events with `since <= time < until`, oldest first."""
    events = events_in(params.templates(request.user), params.window())
    events = events.filter(cause__in=params.cause) if params.cause else events
    events = events if params.noise else real_changes(events)
    # Only the page's rows are loaded whole, so that the database sorts narrow ones.
    keys = events.select_related("message").only("time", "message__digest")
    page, cursor = rows_after(keys, params, ORDER)
    whole = events.filter(pk__in=[it.pk for it in page]).select_related("message")
    return Page(items=list(map(_item, whole.prefetch_related("template__cluster"))), next=cursor)


def _item(event: ComplianceEvent) -> HistoryItem:
    return HistoryItem(
        **about(event.template, event.template.cluster.name),
        id=event.pk,
        time=event.time,
        state=split_state(event.message.text)[0],
        cause=Cause(event.cause),
        noise=event.cause in NOISE,
        message=event.message.text,
        follows_gap=event.unseen_since is not None,
        unseen_since=None if event.unseen_since == BEGINNING else event.unseen_since,
    )

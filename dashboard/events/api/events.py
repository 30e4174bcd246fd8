"""This module serves /api/v1/events."""

from datetime import datetime

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import BaseModel, Field

from collectors.events.models import Event
from dashboard.events import table
from dashboard.events.filters import EventFilters
from dashboard.events.selection import Selection
from dashboard.web.paging import ListParams, Page

router = Router(tags=["events"])


class EventItem(BaseModel):
    cluster: str
    namespace: str | None
    name: str
    type: str | None
    reason: str | None
    kind: str | None
    object: str | None
    message: str | None
    count: int
    first_seen: datetime
    last_seen: datetime
    source: str | None
    node: str | None
    reported_ahead: datetime | None = Field(
        description="The last time as reported, if the reporter's clock was too far ahead."
    )

    @classmethod
    def of(cls, event: Event) -> "EventItem":
        optional = ("namespace", "type", "reason", "kind", "object", "source", "node")
        return cls(
            cluster=event.cluster.name,
            name=event.name,
            message=event.message.body or None,
            count=event.count,
            first_seen=event.first_seen,
            last_seen=event.last_seen,
            reported_ahead=event.details.reported_ahead,
            **{name: getattr(event, name) or None for name in optional},
        )


class EventListParams(ListParams, EventFilters):
    pass


@router.get("", response=Page[EventItem])
def list_events(request: HttpRequest, params: Query[EventListParams]) -> Page[EventItem]:
    """Every stored event. Filters are exact, and repeating one means OR."""
    events = Selection.for_api(request.user, params).events()
    rows = table.page(events, params.sort, params.cursor, params.limit)
    return Page(items=[EventItem.of(event) for event in rows.events], next=rows.next)

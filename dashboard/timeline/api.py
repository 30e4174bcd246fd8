"""This API route lists changes."""

from datetime import datetime

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import BaseModel, Field

from collectors.findings.models import Change, Lane
from dashboard.timeline.queries import ChangeFilters, Places, changes_in
from dashboard.web.paging import ListParams, Page, rows_after

router = Router(tags=["changes"])


class ChangeParams(ChangeFilters, ListParams):
    pass


class ChangeItem(BaseModel):
    cluster: str
    time: datetime
    lane: Lane
    kind: str
    namespace: str
    name: str
    what: str = Field(description="A condition's type, a container, a check, or the like.")
    before: str | None = Field(description="This is null if it wasn't seen.")
    after: str
    message: str
    node: str

    @classmethod
    def of(cls, change: Change, places: Places) -> "ChangeItem":
        copied = {name: getattr(change, name) for name in cls.model_fields if name != "cluster"}
        return cls(
            cluster=places.place_of(change.cluster_id, change.managed_cluster).name, **copied
        )


@router.get("", response=Page[ChangeItem])
def list_changes(request: HttpRequest, params: Query[ChangeParams]) -> Page[ChangeItem]:
    """What changed, oldest first. A managed cluster's rows include what its hub reports of it."""
    places = Places.of(request.user, params)
    changes, cursor = rows_after(changes_in(places, params), params, {"time": datetime, "id": int})
    return Page(items=[ChangeItem.of(change, places) for change in changes], next=cursor)

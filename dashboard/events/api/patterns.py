"""The route /api/v1/events/patterns gives the rows of the explorer's Patterns tab."""

from datetime import datetime

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import BaseModel, Field

from dashboard.events.api.counting import CountParams
from dashboard.events.patterns import Fold, folds
from dashboard.web.paging import ListParams, Page, items_after

Key = tuple[bool, int, int]
router = Router(tags=["events"])


class PatternParams(ListParams, CountParams):
    pass


class PatternItem(BaseModel):
    # It is text because jq and JavaScript would round a number of 64 bits.
    pattern: str = Field(description="Pass it as `group` for all its messages, or as `pattern`.")
    reason: str | None
    kind: str | None
    problem: bool
    message: str | None = Field(description="The commonest one, with its varying parts masked.")
    messages: int
    occurrences: int
    objects: int
    clusters: int
    first_seen: datetime = Field(description="On any of the clusters, whatever the other filters.")
    first_cluster: str
    last_seen: datetime
    last_cluster: str
    seen_again: datetime | None = Field(description="The latest time, if that is after `until`.")
    new: bool
    stopped: bool = Field(description="Whether its clusters have since been watched in silence.")


@router.get("", response=Page[PatternItem])
def list_patterns(request: HttpRequest, params: Query[PatternParams]) -> Page[PatternItem]:
    """Fold the events by reason and kind, or within a `group` by message. Problems come first."""
    found = sorted(folds(params.selection(request.user)), key=_key)
    page, cursor = items_after(found, params, _key, Key)
    return Page(items=list(map(_item, page)), next=cursor)


def _key(fold: Fold) -> Key:
    return not fold.example.problem, -fold.total, fold.key


def _item(fold: Fold) -> PatternItem:
    return PatternItem(
        pattern=str(fold.example.digest),
        reason=fold.example.reason or None,
        kind=fold.example.kind or None,
        problem=fold.example.problem,
        message=fold.example.template or None,
        messages=fold.variants,
        occurrences=fold.total,
        objects=fold.objects,
        clusters=fold.clusters,
        first_seen=fold.first_seen,
        first_cluster=fold.first_cluster.name,
        last_seen=fold.last_seen,
        last_cluster=fold.last_cluster.name,
        seen_again=fold.seen_again,
        new=fold.is_new,
        stopped=fold.has_stopped,
    )

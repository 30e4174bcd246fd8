"""The route /api/v1/policies/episodes lists floods and flaps, each with its diagnosis."""

from datetime import datetime
from typing import Literal

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import Field

from dashboard.policies.api.choosing import AboutTemplate, TemplateParams, about
from dashboard.policies.doubts import Doubts
from dashboard.policies.notices import NEEDED_TO_DIAGNOSE, Diagnosed, with_diagnoses
from dashboard.policies.queries import episodes_in
from dashboard.web.paging import Page, rows_after

ORDER = {"start": datetime, "template_id": int, "kind": str}
router = Router(tags=["policies"])


class EpisodeParams(TemplateParams):
    kind: list[Literal["flood", "flap"]] = []


class EpisodeItem(AboutTemplate):
    kind: str = Field(description="`flood` or `flap`.")
    start: datetime
    last: datetime = Field(description="The time of its latest event.")
    count: int
    ongoing: bool | None = Field(description="It is null if the policy hasn't been read since.")
    diagnosis: str
    explanation: str
    next_step: str


@router.get("", response=Page[EpisodeItem])
def list_episodes(request: HttpRequest, params: Query[EpisodeParams]) -> Page[EpisodeItem]:
    """List the floods and flaps that lie at least partly in the range, oldest first."""
    episodes = episodes_in(params.templates(request.user), params.window())
    episodes = episodes.filter(kind__in=params.kind) if params.kind else episodes
    page, cursor = rows_after(episodes.select_related(*NEEDED_TO_DIAGNOSE), params, ORDER)
    doubts = Doubts(episode.cluster for episode in page)
    return Page(items=[_item(each, doubts) for each in with_diagnoses(page)], next=cursor)


def _item(diagnosed: Diagnosed, doubts: Doubts) -> EpisodeItem:
    episode, diagnosis = diagnosed
    return EpisodeItem(
        **about(episode.template, episode.cluster.name),
        kind=episode.kind,
        start=episode.start,
        last=episode.last,
        count=episode.count,
        ongoing=_is_ongoing(diagnosed, doubts),
        diagnosis=diagnosis.title,
        explanation=diagnosis.explanation,
        next_step=diagnosis.next_step,
    )


def _is_ongoing(diagnosed: Diagnosed, doubts: Doubts) -> bool | None:
    """An episode is over only if the silence that ends it was seen."""
    episode, template = diagnosed.episode, diagnosed.episode.template
    if not diagnosed.is_over:
        return True
    if template.is_unread:
        return None if template.seen_at < episode.end else False
    unheard = doubts.unread.get((episode.cluster_id, template.origin)), template.unavailable_since
    is_unseen = any(since and since < episode.end for since in unheard)
    return None if is_unseen and not template.gone else False

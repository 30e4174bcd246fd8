"""The route /api/v1/gaps lists the times for which a source's data is missing."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated

from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Query, Router
from pydantic import BaseModel, Field

from collectors.clusters.models import Cluster
from collectors.clusters.source_kinds import SOURCE_KINDS
from collectors.clusters.trust import with_sources
from collectors.fields import to_micros
from collectors.storage.bulk import chunks
from dashboard.web.choices import one_of
from dashboard.web.cluster_filter import ClusterParams
from dashboard.web.gaps import ListedGap, gaps_in
from dashboard.web.paging import ListParams, Page, decode_cursor, items_after
from dashboard.web.params import Time, check_range

CLUSTERS_AT_ONCE = 100

Key = tuple[str, str, int, int]
router = Router(tags=["clusters"])


class GapParams(ClusterParams, ListParams):
    source: list[Annotated[str, one_of(SOURCE_KINDS, "Use")]] = []
    since: Time | None = Field(None, description="It ended at or after this, or hasn't ended.")
    until: Time | None = Field(None, description="It began before this.")


class GapItem(BaseModel):
    cluster: str
    source: str
    start: datetime
    end: datetime | None = Field(description="It is null while the source still isn't read.")
    reason: str


@router.get("", response=Page[GapItem])
def list_gaps(request: HttpRequest, params: Query[GapParams]) -> Page[GapItem]:
    """List the times for which data is missing, by cluster, source and start."""
    check_range(params.since, params.until)
    clusters = params.clusters(request.user)
    if params.cursor is not None:
        clusters = clusters.filter(name__gte=decode_cursor(params.cursor, Key)[0])
    gaps, cursor = items_after(_gaps(clusters, params), params, _key, Key)
    return Page(items=[GapItem(**gap._asdict()) for gap in gaps], next=cursor)


def _gaps(clusters: QuerySet[Cluster], params: GapParams) -> Iterator[ListedGap]:
    sources = {*params.source} or {*SOURCE_KINDS}
    for batch in chunks(list(clusters), CLUSTERS_AT_ONCE):
        yield from gaps_in(with_sources(batch, *sources), sources, params.since, params.until)


def _key(gap: ListedGap) -> Key:
    return gap.cluster, gap.source, to_micros(gap.start), gap.pk

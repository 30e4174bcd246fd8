"""This is the /api/v1/clusters route."""

from datetime import datetime

from django.http import HttpRequest
from django.views.decorators.gzip import gzip_page
from ninja import Query, Router
from ninja.decorators import decorate_view
from pydantic import BaseModel, Field

from collectors.clusters.models import Cluster, State
from collectors.clusters.trust import with_sources
from collectors.hubs.availability import availability_of
from dashboard.web.paging import ListParams, Page, rows_after

router = Router(tags=["clusters"])


class SourceItem(BaseModel):
    name: str
    state: State
    last_success: datetime | None
    error: str | None


class ClusterItem(BaseModel):
    name: str
    kubernetes_version: str | None
    openshift_version: str | None
    labels: dict[str, str]
    hub: str | None = Field(description="Its hub's name, if the reader may see that hub.")
    available: bool | None = Field(description="What its hub says, or null if it doesn't know.")
    connected: bool = Field(description="False for a snapshot, or if only its hub is read.")
    paused: bool
    snapshot: bool
    captured_at: datetime | None
    sources: list[SourceItem]


class ClusterListParams(ListParams):
    label: list[str] = Field([], description="A cluster's label, as `key=value` or a bare key.")
    hub: list[str] = Field([], description="The name of the hub that manages it.")


@router.get("", response=Page[ClusterItem])
@decorate_view(gzip_page)  # Each cluster lists some thirty sources, which are much alike.
def list_clusters(request: HttpRequest, params: Query[ClusterListParams]) -> Page[ClusterItem]:
    """List the clusters by name, with the state of each of their sources."""
    visible = Cluster.objects.visible_to(request.user)
    chosen = visible.labelled(params.label)
    if params.hub:
        chosen = chosen.filter(hub__in=visible.filter(name__in=params.hub))
    clusters, cursor = rows_after(chosen, params, {"name": str})
    hub_ids = {cluster.hub_id for cluster in clusters} - {None}
    hubs = dict(visible.filter(pk__in=hub_ids).values_list("pk", "name"))
    items = [_item(cluster, hubs.get(cluster.hub_id or 0)) for cluster in with_sources(clusters)]
    return Page(items=items, next=cursor)


def _item(cluster: Cluster, hub: str | None) -> ClusterItem:
    return ClusterItem(
        name=cluster.name,
        kubernetes_version=cluster.kubernetes_version
        or (cluster.minor and str(cluster.minor))
        or None,
        openshift_version=cluster.openshift_version or None,
        labels=cluster.labels,
        hub=hub,
        available=availability_of(cluster),
        connected=cluster.is_polled,
        paused=cluster.paused,
        snapshot=cluster.is_snapshot,
        captured_at=cluster.captured_at if cluster.is_snapshot else None,
        sources=[
            SourceItem(
                name=source.name,
                state=source.state,
                last_success=source.last_success,
                error=source.explanation or None,
            )
            for source in cluster.statuses.values()
        ],
    )

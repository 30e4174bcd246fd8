"""This is the /api/v1/clusters route."""

from datetime import datetime

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import BaseModel

from collectors.clusters.models import Cluster, State
from collectors.clusters.trust import with_sources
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
    paused: bool
    snapshot: bool
    captured_at: datetime | None
    sources: list[SourceItem]


@router.get("", response=Page[ClusterItem])
def list_clusters(request: HttpRequest, params: Query[ListParams]) -> Page[ClusterItem]:
    """List the clusters by name, with the state of each of their sources."""
    clusters, cursor = rows_after(Cluster.objects.visible_to(request.user), params, {"name": str})
    return Page(items=[_item(cluster) for cluster in with_sources(clusters)], next=cursor)


def _item(cluster: Cluster) -> ClusterItem:
    return ClusterItem(
        name=cluster.name,
        kubernetes_version=cluster.kubernetes_version
        or (cluster.minor and str(cluster.minor))
        or None,
        openshift_version=cluster.openshift_version or None,
        labels=cluster.labels,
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

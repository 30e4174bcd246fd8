"""This route is the API's "Poll now". It only writes a row, and a worker does the rest."""

from datetime import datetime

from django.http import HttpRequest
from django.utils import timezone
from ninja import Path, Router, Status
from ninja.errors import HttpError
from pydantic import BaseModel, Field

from dashboard.web.bodies import Refusal
from dashboard.web.pages import cluster_or_404

router = Router(tags=["clusters"])


class PollItem(BaseModel):
    cluster: str
    requested_at: datetime = Field(
        description="A source has been read anew once its `last_success` is later than this."
    )


@router.post("", response={202: PollItem, 409: Refusal})
def poll_now(request: HttpRequest, name: Path[str]) -> Status[PollItem]:
    """Have the worker poll each of the cluster's sources at once. It doesn't wait for the poll."""
    cluster, now = cluster_or_404(request, name), timezone.now()
    if cluster.is_snapshot:
        raise HttpError(409, f"{cluster} is a snapshot, which can't be polled. Upload newer files.")
    if not cluster.is_polled:
        raise HttpError(409, f"{cluster} is known only through its hub, so it can't be polled.")
    if cluster.paused:
        raise HttpError(409, f"{cluster} is paused. An admin can resume it.")
    cluster.poll_soon()
    return Status(202, PollItem(cluster=cluster.name, requested_at=now))

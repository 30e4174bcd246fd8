"""This applies retention, but keeps what the look-back window needs, however short that is."""

from datetime import datetime
from functools import partial

from django.conf import settings
from django.db.models import Model
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.removals.apis import Api
from collectors.removals.models import (
    Callers,
    Deprecation,
    Process,
    Request,
    Traffic,
    Waiver,
    Watched,
    Written,
)
from collectors.removals.store.traffic import refresh_callers
from collectors.removals.usage import hour_of
from collectors.storage.deleting import delete_batch
from collectors.subjects.registry import Pruner


def prune_traffic(cluster: Cluster, cutoff: datetime) -> int:
    """Delete by whole hours, so that an hour's count never disagrees with its requests."""
    start = hour_of(_kept_from(cutoff)) * 3600
    for api in Callers.objects.filter(cluster=cluster).values_list("api", flat=True):
        old = Traffic.objects.filter(cluster=cluster, api=api, last__lt=start)
        if deleted := delete_batch(old):
            if not old.exists():
                refresh_callers(cluster, [Api.named(api)])
            return deleted
    return delete_batch(Request.objects.filter(cluster=cluster, at__lt=start))


def _prune(model: type[Model], column: str, cluster: Cluster, cutoff: datetime) -> int:
    old = {"cluster": cluster, f"{column}__lt": _kept_from(cutoff)}
    return delete_batch(model._default_manager.filter(**old))


def _kept_from(cutoff: datetime) -> datetime:
    return min(cutoff, timezone.now() - settings.LOOK_BACK)


PRUNERS: list[Pruner] = [
    prune_traffic,
    partial(_prune, Watched, "end"),
    partial(_prune, Process, "scraped_at"),
    partial(_prune, Deprecation, "seen_at"),
    partial(_prune, Written, "seen_at"),
    partial(_prune, Waiver, "expires_at"),
]

"""Upkeep applies retention and removes deleted clusters' rows, in small batches."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial

from django.db import InterfaceError, OperationalError, models, transaction
from django.utils import timezone

from collectors.clusters.models import Cluster, Upkeep
from collectors.storage.database import Pause
from collectors.storage.deleting import delete_batch
from collectors.subjects import registry

log = logging.getLogger(__name__)

INTERVAL = timedelta(minutes=10)
# A fleet that is larger than this is pruned in parts, one at each round.
LARGE_FLEET, PARTS = 100, 6


def run_upkeep(job: Upkeep) -> None:
    pause = Pause()
    Cluster.objects.all().add_sources()
    for cluster in Cluster._base_manager.filter(retired=True):
        with _logging_failure(f"cluster={cluster}: removing its rows"):
            _purge(cluster, pause)
    for cluster in _clusters_to_prune():
        prune(cluster, pause)
    for sweeper in registry.sweepers:
        with _logging_failure("Sweeping"):
            for _ in sweeper():
                pause.if_due()
    job.finish(timezone.now() + INTERVAL)


def prune(cluster: Cluster, pause: Pause | None = None) -> None:
    pause = pause or Pause()
    cutoff = timezone.now() - timedelta(days=cluster.retention_days)
    for pruner in registry.pruners:
        with _logging_failure(f"cluster={cluster}: pruning"):
            _repeat(cluster, partial(pruner, cluster, cutoff), pause)


def _clusters_to_prune() -> models.QuerySet[Cluster]:
    live = Cluster.objects.live()
    if live.count() <= LARGE_FLEET:
        return live
    turn = int(timezone.now().timestamp() // INTERVAL.total_seconds()) % PARTS
    return live.alias(part=models.F("pk") % PARTS).filter(part=turn)


@contextmanager
def _logging_failure(step: str) -> Iterator[None]:
    """A step that fails doesn't stop the others, unless the database itself is out of reach."""
    try:
        yield
    except (OperationalError, InterfaceError):
        raise
    except Exception:
        log.exception("%s failed", step)


def _purge(cluster: Cluster, pause: Pause) -> None:
    for relation in Cluster._meta.get_fields(include_hidden=True):
        if isinstance(relation, models.ManyToOneRel) and relation.on_delete is models.CASCADE:
            rows = relation.field.model._base_manager.filter(**{relation.field.name: cluster})
            _repeat(cluster, partial(delete_batch, rows), pause)
    cluster.delete()


def _repeat(cluster: Cluster, delete_some: Callable[[], int], pause: Pause) -> None:
    while True:
        pause.if_due()
        with transaction.atomic():
            cluster.lock()
            if not delete_some():
                return

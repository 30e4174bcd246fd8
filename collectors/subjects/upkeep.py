"""Applies retention and removes deleted clusters' rows, in batches that don't hold up polls."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial

from django.db import InterfaceError, OperationalError, models, transaction
from django.utils import timezone

from collectors.clusters.models import Cluster, Upkeep
from collectors.storage.deleting import delete_batch
from collectors.subjects import registry

log = logging.getLogger(__name__)

INTERVAL = timedelta(minutes=10)


def run_upkeep(job: Upkeep) -> None:
    Cluster.objects.all().add_sources()
    for cluster in Cluster._base_manager.filter(retired=True):
        with _logging_failure(f"cluster={cluster}: removing its rows"):
            _purge(cluster)
    for cluster in Cluster.objects.live():
        prune(cluster)
    for sweeper in registry.sweepers:
        with _logging_failure("Sweeping"):
            for _ in sweeper():
                _let_others_write()
    job.finish(timezone.now() + INTERVAL)


def prune(cluster: Cluster) -> None:
    cutoff = timezone.now() - timedelta(days=cluster.retention_days)
    for pruner in registry.pruners:
        with _logging_failure(f"cluster={cluster}: pruning"):
            _repeat(cluster, partial(pruner, cluster, cutoff))


@contextmanager
def _logging_failure(step: str) -> Iterator[None]:
    """A step that fails doesn't stop the others, unless the database itself is out of reach."""
    try:
        yield
    except (OperationalError, InterfaceError):
        raise
    except Exception:
        log.exception("%s failed", step)


def _purge(cluster: Cluster) -> None:
    for relation in Cluster._meta.get_fields(include_hidden=True):
        if isinstance(relation, models.ManyToOneRel) and relation.on_delete is models.CASCADE:
            rows = relation.field.model._base_manager.filter(**{relation.field.name: cluster})
            _repeat(cluster, partial(delete_batch, rows))
    cluster.delete()


def _repeat(cluster: Cluster, delete_some: Callable[[], int]) -> None:
    while True:
        with transaction.atomic():
            cluster.lock()
            if not delete_some():
                return
        _let_others_write()


def _let_others_write() -> None:
    """SQLite has no queue for its lock: a waiting writer gets it only by trying in a pause."""
    time.sleep(0.02)

"""Retention, and the removal of deleted clusters' rows, in batches that don't hold up polls."""

import time
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.db import connection, models, transaction
from django.utils import timezone

from collectors import registry
from collectors.clusters.models import Cluster, Upkeep

BATCH = 500
INTERVAL = timedelta(minutes=10)


def run_upkeep(job: Upkeep) -> None:
    for cluster in Cluster._base_manager.filter(retired=True):
        _purge(cluster)
    for cluster in Cluster.objects.live():
        prune(cluster)
    for sweeper in registry.sweepers:
        for _ in sweeper.batches():
            _let_others_write()
    job.finish(timezone.now() + INTERVAL)


def prune(cluster: Cluster) -> None:
    cutoff = timezone.now() - timedelta(days=cluster.retention_days)
    for pruner in registry.pruners:
        _repeat(cluster, partial(pruner, cluster, cutoff))


def delete_batch(rows: models.QuerySet[Any]) -> int:
    """Delete the first few of these rows, and say how many. Most pruners are one call of this."""
    batch = list(rows.values_list("pk", flat=True)[:BATCH])
    rows.model._base_manager.filter(pk__in=batch).delete()
    return len(batch)


def prune_gaps_and_upgrades(cluster: Cluster, cutoff: datetime) -> int:
    gaps, upgrades = cluster.gaps.filter(end__lt=cutoff), cluster.upgrades.filter(at__lt=cutoff)
    return delete_batch(gaps) + delete_batch(upgrades)


def bytes_in_use() -> int:
    """SQLite reuses the pages that deletions free, but its file doesn't shrink."""
    statements = {
        "sqlite": "SELECT (page_count - freelist_count) * page_size "
        "FROM pragma_page_count(), pragma_freelist_count(), pragma_page_size()",
        "postgresql": "SELECT pg_database_size(current_database())",
    }
    with connection.cursor() as cursor:
        cursor.execute(statements[connection.vendor])
        return int(cursor.fetchone()[0])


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

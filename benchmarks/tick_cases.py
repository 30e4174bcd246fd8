"""This module puts a large fleet into each state that `ticks.py` reports, and times the ticks."""

import json
import time
from collections.abc import Callable
from datetime import timedelta
from random import Random
from statistics import median
from unittest import mock

from django.db import connection
from django.db.models import F
from django.utils import timezone

from collectors.celery import app, run_job
from collectors.clusters.models import Cluster, Visit
from collectors.clusters.models.quiet import QuietPoll
from collectors.clusters.source_kinds import SOURCE_KINDS
from collectors.jobs.beat import enqueue_due

CLUSTERS, THREADS, TICKS = 3500, 48, 41
HOUR = timedelta(hours=1)


def main() -> None:
    """Print each case's median seconds as JSON."""
    _fill()
    results = {"idle": _time_ticks()}
    Visit.objects.update(due_at=F("due_at") - 2 * HOUR)
    _analyze()
    with mock.patch.object(run_job, "delay", new=_send_nothing):
        results["every visit overdue, as workers drain the queue"] = _time_ticks(_work)
        ids = list(Cluster.objects.values_list("pk", flat=True))
        hung, paused = ids[0::10], ids[1::10]
        Cluster.objects.filter(pk__in=paused).update(paused=True)
        Visit.objects.filter(cluster__in=hung).update(is_unanswered=True)
        Visit.objects.filter(cluster__in=hung + paused).update(due_at=timezone.now() - 3 * HOUR)
        _analyze()
        results["the same, with a tenth hung and a tenth paused"] = _time_ticks(_work)
    Visit.objects.update(queued_at=None)
    app.control.purge()
    while enqueue_due():
        pass
    Visit.objects.exclude(queued_at=None).update(queued_at=timezone.now() - HOUR)
    results["every visit overdue, the queue full and no worker"] = _time_ticks()
    print(json.dumps(results))


def _send_nothing(*_: object) -> None:
    pass


def _fill() -> None:
    clusters = (Cluster(name=f"c{n}", ca_certificate="x" * 1200) for n in range(CLUSTERS))
    Cluster.objects.bulk_create(clusters)
    Visit.request(Cluster.objects.values_list("pk", flat=True))
    random, now = Random(1), timezone.now()
    Visit.objects.update(quiet=dict.fromkeys(SOURCE_KINDS, QuietPoll.of(now, 0.123, "123456789")))
    ids = list(Visit.objects.values_list("pk", flat=True))
    random.shuffle(ids)
    for second in range(100):
        due_at = now + HOUR + timedelta(seconds=second)
        Visit.objects.filter(pk__in=ids[second::100]).update(due_at=due_at)
    _analyze()
    enqueue_due()  # This takes the jobs that aren't visits out of the way.


def _analyze() -> None:
    """Do what autovacuum would. Nothing gathers statistics on a user's SQLite."""
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")


def _work() -> None:
    """Finish the running visits and start as many again, as one worker's threads would."""
    now = timezone.now()
    Visit.objects.filter(lease_until__gt=now).update(lease_until=None, due_at=now)
    queued = Visit.objects.filter(queued_at__isnull=False)
    taken = list(queued.order_by("queued_at").values_list("pk", flat=True)[:THREADS])
    Visit.objects.filter(pk__in=taken).update(queued_at=None, lease_until=now + HOUR)


def _time_ticks(before_each: Callable[[], None] = lambda: None) -> float:
    times = []
    for _ in range(TICKS):
        before_each()
        start = time.perf_counter()
        enqueue_due()
        times.append(time.perf_counter() - start)
    return median(times)

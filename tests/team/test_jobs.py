"""Leases and the queue. Beat runs in this process, against a real Redis and no worker."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from threading import Barrier

import pytest
from celery import Celery
from django.db import connection
from django.db.models import F
from django.utils import timezone

from collectors.api.polling import Poll
from collectors.celery import run_job
from collectors.clusters.models import Cluster, Gap, Source
from collectors.jobs import beat
from collectors.jobs.job import LeaseLost
from tests.lab.redis import Redis


@pytest.fixture
def source(db):
    return Cluster.objects.create(name="east").sources.get(name="events")


@pytest.fixture
def redis(tmp_path, monkeypatch, db):
    """The broker of six clusters, each of which has one source due."""
    with closing(Redis(tmp_path)) as server, Celery(set_as_current=False) as app:
        app.conf.update(broker_url=server.url, task_default_queue="watchkeeper")
        monkeypatch.setattr(beat, "app", app)
        monkeypatch.setattr(run_job, "delay", lambda *row: app.send_task(run_job.name, row))
        for number in range(6):
            Cluster.objects.create(name=f"c{number}").sources.exclude(name="version").delete()
        yield server


def a_minute_passes():
    Source.objects.update(queued_at=F("queued_at") - timedelta(minutes=1))


def at_once(count, work):
    barrier = Barrier(count)

    def run(_):
        with closing(connection):
            barrier.wait()
            return work()

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


def test_of_workers_that_race_for_a_source_one_gets_it(transactional_db, source):
    for _ in range(5):
        Source.objects.update(lease_until=None)
        claims = at_once(8, lambda: Source.claim(source.pk, among=Source.due()))
        assert len(list(filter(None, claims))) == 1


def test_a_worker_whose_lease_ran_out_cannot_move_the_cursor_back(source):
    slow = Poll(Source.claim(source.pk, among=Source.due()))
    Source.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    with Poll(Source.claim(source.pk, among=Source.due())).commit(version="200"):
        pass
    with pytest.raises(LeaseLost), slow.commit(version="100"):
        slow.record_gap(timezone.now(), timezone.now(), "written too late")
    with pytest.raises(LeaseLost):
        slow.source.finish()
    source.refresh_from_db()
    assert (source.cursor, source.is_busy, Gap.objects.count()) == ({"version": "200"}, True, 0)


def test_several_beats_send_a_job_once(transactional_db, redis):
    at_once(4, beat.enqueue_due)
    assert redis.client.llen("watchkeeper") == 6


def test_the_queue_stays_bounded_while_workers_are_down(redis):
    for _ in range(5):
        beat.enqueue_due()
        a_minute_passes()
    assert redis.client.llen("watchkeeper") == 6


@pytest.mark.parametrize("lost", [2, 6])
def test_lost_jobs_are_sent_again_even_if_the_queue_is_never_empty(redis, lost):
    beat.enqueue_due()
    oldest = list(Source.objects.order_by("queued_at").values_list("pk", flat=True)[:lost])
    redis.client.rpop("watchkeeper", lost)
    a_minute_passes()
    started = timezone.now()
    beat.enqueue_due()
    assert redis.client.llen("watchkeeper") == 6
    assert {it.pk for it in Source.objects.filter(queued_at__gte=started)} == set(oldest)


def test_events_and_policies_go_first_when_workers_are_behind(db):
    cluster = Cluster.objects.create(name="busy")
    cluster.sources.update(outcome="ok", due_at=timezone.now() - timedelta(minutes=5))
    cluster.sources.filter(name__in=["events", "policies"]).update(due_at=timezone.now())
    chosen = Source.objects.filter(pk__in=Source.to_enqueue())
    assert set(chosen.values_list("name", flat=True)) == {"events", "policies", "version"}

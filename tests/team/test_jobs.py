"""Leases and the queue. Beat runs in this process, against a real Redis and no worker."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from threading import Barrier

import pytest
from celery import Celery
from django.db import connection, transaction
from django.db.models import F
from django.utils import timezone

from collectors.api.clients import Clients
from collectors.api.polling import Poll
from collectors.celery import run_job
from collectors.clusters.models import Cluster, Gap, Visit, poll_queue
from collectors.findings.models import Assessor
from collectors.jobs import beat
from collectors.jobs.job import LeaseLost
from tests.lab.redis import Redis

pytestmark = pytest.mark.postgresql


@pytest.fixture
def visit(db):
    return Cluster.objects.create(name="east").visit


@pytest.fixture
def redis(tmp_path, monkeypatch, db):
    """Start the broker of six clusters, each of which has a visit due."""
    with closing(Redis(tmp_path)) as server, Celery(set_as_current=False) as app:
        app.conf.update(broker_url=server.url, task_default_queue="watchkeeper")
        monkeypatch.setattr(beat, "app", app)
        monkeypatch.setattr(run_job, "delay", lambda *row: app.send_task(run_job.name, row))
        for number in range(6):
            Cluster.objects.create(name=f"c{number}")
        yield server


def a_minute_passes():
    Visit.objects.update(queued_at=F("queued_at") - timedelta(minutes=1))


def at_once(count, work):
    barrier = Barrier(count)

    def run(_):
        with closing(connection):
            barrier.wait()
            return work()

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


def test_of_workers_that_race_for_a_visit_one_gets_it(transactional_db, visit):
    for _ in range(5):
        Visit.objects.update(lease_until=None)
        claims = at_once(8, lambda: Visit.claim(visit.pk, among=Visit.due()))
        assert len(list(filter(None, claims))) == 1


def test_a_worker_whose_lease_ran_out_cannot_move_the_cursor_back(visit):
    def claim_events():
        claimed = Visit.claim(visit.pk, among=Visit.due())
        (source,) = claimed.cluster.sources_in_order("events")
        return claimed, Poll(source, claimed, Clients(claimed.cluster))

    slow_visit, slow = claim_events()
    Visit.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    with claim_events()[1].commit(version="200"):
        pass
    with pytest.raises(LeaseLost), slow.commit(version="100"):
        slow.record_gap(timezone.now(), timezone.now(), "written too late")
    with pytest.raises(LeaseLost):
        slow_visit.finish()
    cursor = visit.cluster.sources.get(name="events").cursor
    assert (cursor, Visit.unheld().count(), Gap.objects.count()) == ({"version": "200"}, 0, 0)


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
    oldest = list(Visit.objects.order_by("queued_at", "pk").values_list("pk", flat=True)[:lost])
    redis.client.rpop("watchkeeper", lost)
    a_minute_passes()
    started = timezone.now()
    beat.enqueue_due()
    assert redis.client.llen("watchkeeper") == 6
    assert {it.pk for it in Visit.objects.filter(queued_at__gte=started)} == set(oldest)


@pytest.mark.skipif(connection.vendor == "sqlite", reason="SQLite has no locks on rows")
def test_a_worker_that_stalls_in_a_transaction_holds_up_no_other_job(transactional_db, redis):
    def tick():
        connection.cursor().execute("SET lock_timeout = '5s'")  # so a wait fails, and doesn't hang
        return beat.enqueue_due()

    with transaction.atomic():
        Visit.objects.filter(cluster__name="c0").update(stale_at=timezone.now())
        assert at_once(1, tick) == [5]
    assert beat.enqueue_due() == 1


def test_jobs_that_the_broker_refused_are_sent_at_the_next_tick(redis, monkeypatch):
    send = run_job.delay

    def send_two(*row):
        if redis.client.llen("watchkeeper") == 2:
            raise ConnectionError
        send(*row)

    monkeypatch.setattr(run_job, "delay", send_two)
    with pytest.raises(ConnectionError):
        beat.enqueue_due()
    monkeypatch.setattr(run_job, "delay", send)
    assert (beat.enqueue_due(), redis.client.llen("watchkeeper")) == (4, 6)


def test_other_jobs_are_sent_while_the_queue_of_polls_is_full(redis, monkeypatch):
    monkeypatch.setattr(poll_queue, "QUEUE_LIMIT", 4)
    assert [beat.enqueue_due(), beat.enqueue_due()] == [4, 0]
    assessor = Assessor.objects.create()
    assert beat.enqueue_due() == 1
    assessor.refresh_from_db()
    assert assessor.queued_at


@pytest.mark.parametrize("due_in", [None, -1, 1])
@pytest.mark.parametrize("held_for", [None, -1, 1])
def test_beat_sends_exactly_what_a_worker_would_claim(visit, due_in, held_for):
    due_at, until = (it and timezone.now() + timedelta(hours=it) for it in (due_in, held_for))
    Visit.objects.update(due_at=None)
    Visit.objects.filter(pk=visit.pk).update(due_at=due_at, lease_until=until)
    expected = [visit.pk] if due_in == -1 and held_for != 1 else []
    assert Visit.to_enqueue() == [it.pk for it in Visit.due()] == expected

"""These test which of the visits that are due get a worker's thread, and what each one polls."""

from datetime import timedelta

import pytest
from django.utils import timezone

from collectors.api import choosing
from collectors.clusters.models import Cluster, Visit
from collectors.clusters.models.poll_queue import QUEUE_LIMIT, UNANSWERED_PLACES


@pytest.fixture
def cluster(db):
    return Cluster.objects.create(name="lab")


def ago(seconds):
    return timezone.now() - timedelta(seconds=seconds)


def fleet(prefix, size, **fields):
    """Add clusters, and return the ids of their visits, which are given these fields."""
    clusters = Cluster.objects.bulk_create(Cluster(name=f"{prefix}-{n}") for n in range(size))
    return [it.pk for it in Visit.objects.bulk_create(Visit(cluster=c, **fields) for c in clusters)]


def enqueue():
    chosen = Visit.to_enqueue()
    Visit.objects.filter(pk__in=chosen).update(queued_at=timezone.now())
    return chosen


def polled_by_a_visit(cluster):
    visit = Visit.objects.get(cluster=cluster)
    due = choosing.due_sources(visit, visit.load_sources())
    return {it.name for it in due} - {it.name for it in choosing.to_put_off(visit, due)}


def test_a_cluster_gets_one_thread_and_another_only_when_the_lease_has_ended(cluster):
    assert [enqueue(), enqueue()] == [[cluster.visit.pk], []]
    Visit.objects.update(queued_at=None, lease_until=ago(-60))
    assert enqueue() == []
    Visit.objects.update(lease_until=ago(60))
    assert enqueue() == [cluster.visit.pk]


def test_clusters_that_are_paused_or_hang_hide_none_that_could_run(db):
    fleet("paused", QUEUE_LIMIT, due_at=ago(900))
    Cluster.objects.update(paused=True)
    hung = fleet("hung", QUEUE_LIMIT, is_unanswered=True, due_at=ago(600))
    healthy = fleet("healthy", 3, due_at=ago(1))
    assert [enqueue(), enqueue()] == [healthy + hung[:UNANSWERED_PLACES], []]


def test_a_backlog_is_sent_oldest_first_and_a_queue_at_a_time(db):
    later, earlier = fleet("later", 70, due_at=ago(1)), fleet("earlier", 70, due_at=ago(60))
    sent = enqueue()
    assert (sent, enqueue()) == ((earlier + later)[:QUEUE_LIMIT], [])
    Visit.objects.filter(pk__in=sent).update(queued_at=None, due_at=None)
    assert sent + enqueue() == earlier + later


def test_a_healthy_source_that_is_nearly_due_joins_a_visit(cluster):
    cluster.sources.update(outcome="ok", due_at=ago(-50))
    cluster.sources.filter(name__in=["nodes", "metrics"]).update(due_at=ago(-20))
    cluster.sources.filter(name="metrics").update(outcome="error", failures=1)
    cluster.sources.create(name="forgotten")
    assert polled_by_a_visit(cluster) == set()
    cluster.poll_soon("events")
    assert polled_by_a_visit(cluster) == {"events", "nodes"}


def test_the_sources_of_a_cluster_that_is_down_are_retried_together(cluster):
    cluster.sources.update(outcome="ok", due_at=ago(-600))
    down = {"version", "events", "nodes"}
    cluster.sources.filter(name__in=down).update(outcome="unreachable", failures=5)
    cluster.poll_soon("events")
    assert polled_by_a_visit(cluster) == {"events"}
    Visit.objects.update(is_unanswered=True)
    assert polled_by_a_visit(cluster) == down


def test_events_and_policies_go_first_when_workers_are_behind(cluster, monkeypatch):
    everything = set(cluster.statuses)
    monkeypatch.setattr(choosing.random, "random", lambda: 0.5)
    Visit.objects.update(due_at=ago(3600))
    assert polled_by_a_visit(cluster) == everything
    fleet("waiting", choosing.BACKLOG)
    assert polled_by_a_visit(cluster) == {"version", "events", "policies"}
    monkeypatch.setattr(choosing.random, "random", lambda: 0.009)
    assert polled_by_a_visit(cluster) == everything
    monkeypatch.setattr(choosing.random, "random", lambda: 0.039)
    assert polled_by_a_visit(cluster) == {"version", "events", "policies"}
    monkeypatch.setattr(choosing, "VERY_LATE", timedelta(days=1))
    assert polled_by_a_visit(cluster) == everything
    monkeypatch.setattr(choosing.random, "random", lambda: 0.5)
    Cluster.objects.create(name="managed", hub=cluster)
    assert polled_by_a_visit(cluster) == everything

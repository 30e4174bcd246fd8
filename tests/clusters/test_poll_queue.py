"""These test which of the sources that are due get a worker's thread."""

from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from collectors.clusters.models import Cluster, Source
from collectors.clusters.models.poll_queue import QUEUE_LIMIT, URGENT_PLACES
from collectors.clusters.source_kinds import SOURCE_KINDS

URGENT = ["events", "policies"]


@pytest.fixture
def cluster(db):
    return Cluster.objects.create(name="lab")


def ago(minutes):
    return timezone.now() - timedelta(minutes=minutes)


def fleet(prefix, size, **fields):
    """Add clusters, and return their sources, which are given these fields."""
    Cluster.objects.bulk_create(Cluster(name=f"{prefix}-{n}") for n in range(size))
    Cluster.objects.all().add_sources()
    sources = Source.objects.filter(cluster__name__startswith=prefix)
    sources.update(**fields)
    return sources


def enqueue():
    chosen = Source.objects.filter(pk__in=Source.to_enqueue())
    chosen.update(queued_at=timezone.now())
    return chosen


def given_a_thread():
    return sorted(enqueue().values_list("outcome", flat=True))


@pytest.mark.parametrize(("outcome", "threads"), [("pending", 1), ("unreachable", 1), ("ok", 3)])
def test_a_cluster_gets_one_thread_until_it_answers(cluster, outcome, threads):
    cluster.sources.update(outcome=outcome)
    assert given_a_thread() == [outcome] * threads
    assert given_a_thread() == []


def test_sources_that_hang_leave_their_cluster_its_threads(cluster):
    cluster.sources.update(outcome="ok")
    hanging = cluster.sources.filter(name__in=["policies", "subscriptions", "policyreports"])
    hanging.update(outcome="unreachable", due_at=timezone.now() - timedelta(hours=1))
    assert given_a_thread() == ["ok", "ok", "ok", "unreachable"]


def test_a_paused_cluster_gets_no_thread(cluster):
    Cluster.objects.update(paused=True)
    assert given_a_thread() == []


def test_running_polls_count_against_their_cluster_until_their_leases_end(cluster):
    cluster.sources.update(outcome="ok")
    enqueue().update(queued_at=None, lease_until=ago(-1))
    assert given_a_thread() == []
    cluster.sources.exclude(lease_until=None).update(lease_until=ago(1))
    assert given_a_thread() == ["ok"] * 3


def test_a_source_that_no_subject_has_any_more_gets_no_thread(cluster):
    cluster.sources.update(due_at=None)
    cluster.sources.create(name="forgotten")
    assert given_a_thread() == []


def test_events_and_policies_go_first_when_workers_are_behind(cluster):
    cluster.sources.update(outcome="ok", due_at=ago(5))
    cluster.sources.filter(name__in=URGENT).update(due_at=timezone.now())
    names = [Source.objects.get(pk=pk).name for pk in Source.to_enqueue()]
    assert (sorted(names[:2]), names[2:]) == (URGENT, ["version"])


def test_the_events_of_clusters_that_hang_do_not_go_first(db):
    fleet("hung", QUEUE_LIMIT, outcome="unreachable", due_at=ago(60))
    healthy = fleet("healthy", 5, outcome="ok", due_at=ago(1))
    urgent = healthy.filter(name__in=URGENT).values_list("pk", flat=True)
    assert set(Source.to_enqueue()[:10]) == set(urgent)


def test_a_backlog_fills_the_queue_and_leaves_places_for_what_is_not_urgent(db):
    fleet("busy", 200, outcome="ok", due_at=ago(60)).filter(name__in=URGENT).update(due_at=ago(1))
    while enqueue():
        pass
    names = Counter(Source.objects.exclude(queued_at=None).values_list("name", flat=True))
    assert (names.total(), sum(names[it] for it in URGENT)) == (QUEUE_LIMIT, URGENT_PLACES)


def test_older_sources_that_must_wait_hide_none_that_could_run(db):
    fleet("paused", 40, outcome="ok", due_at=ago(90))
    Cluster.objects.update(paused=True)
    hung = fleet("hung", 60, outcome="unreachable", due_at=ago(60))
    hung.filter(name="version").update(lease_until=ago(-1))
    fleet("healthy", 1, outcome="ok", due_at=ago(1))
    assert given_a_thread() == ["ok"] * 3


def test_a_backlog_is_worked_off_at_a_good_pace_and_each_source_is_sent_once(db):
    sources, sent = fleet("busy", 100, outcome="ok", due_at=ago(60)), []
    while chosen := Source.to_enqueue():
        sent.append(chosen)
        Source.objects.filter(pk__in=chosen).update(due_at=None)
    assert sorted(pk for tick in sent for pk in tick) == sorted(it.pk for it in sources)
    assert len(sent) <= 2 * len(SOURCE_KINDS)

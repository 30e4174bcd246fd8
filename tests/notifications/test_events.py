"""A rule on events sends a pattern once, with its count, and then stays quiet about it."""

import random
from datetime import timedelta

import pytest
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.notifications.preview import preview
from dashboard.notifications.explorer import Explorer
from tests.events.fixtures import event, store
from tests.notifications.conftest import links_in

OOM = {"reason": "OOMKilling", "message": "Killed process 4312 (java)"}


def now(name, minutes_ago=0, **fields):
    return event(name, first=timezone.now() - timedelta(minutes=minutes_ago), **fields)


@pytest.fixture
def east(worker):
    cluster = worker.cluster("east")
    worker.skip(hours=4)
    return cluster


def test_a_pattern_is_sent_with_its_count_and_again_only_after_the_quiet(
    worker, east, admin_client
):
    west = worker.cluster("west")
    store(east, now("before", 1, **OOM))
    rule = worker.rule(kind="events", events="type=warning&reason=OOMKilling", quiet_minutes=30)
    assert worker.work() == []
    store(east, now("a", count=4, **OOM), now("unwanted"), now("b", type="Normal", **OOM))
    assert worker.work(seconds=20) == []
    store(west, now("c", count=3, **{**OOM, "message": "Killed process 7 (java)"}))
    [sent] = worker.work(seconds=15)
    assert sent["title"] == "Event: Warning OOMKilling, 7 times on 2 clusters"
    assert "Clusters: east and west" in sent["message"]
    rows = admin_client.get(*links_in(sent)).context["rows"].events
    assert sorted(it.name for it in rows) == ["a", "c"]

    worker.skip(minutes=20)
    store(east, now("during-the-quiet", **OOM))
    assert worker.work() == []
    worker.skip(minutes=20)
    assert worker.work() == []
    store(east, now("after", count=2, **OOM), now("d", reason="OOMKilling", message="Another."))
    [again] = worker.work()
    assert again["title"] == "Events: 2 patterns"
    assert "OOMKilling, 2 times on east" in again["message"]
    assert preview(rule).latest[0][1].title == again["title"]


def test_a_policy_that_rewords_itself_is_one_message(worker, east):
    worker.rule(kind="events", events="type=Warning")
    words, sent = ["alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta"], []
    shuffled = random.Random(1)
    for batch in range(3):
        said = (", ".join(shuffled.sample(words, len(words))) for _ in range(100))
        about = {"about": "Policy/operators", "reason": "PolicyStatusSync"}
        store(east, *(now(f"e{batch}.{n}", message=it, **about) for n, it in enumerate(said)))
        sent += worker.titles()
    assert sent == ["Event: Warning PolicyStatusSync, 100 times on east"]


def test_events_that_arrive_late_are_sent_but_not_a_new_clusters_or_a_snapshots(worker, east):
    worker.rule(kind="events")
    worker.skip(hours=3)
    worker.work()
    store(east, now("late", 120, **OOM))
    store(worker.cluster("added"), now("old", 10))
    store(Cluster.objects.create(name="dump", access="snapshot"), now("in-a-file"))
    worker.skip(minutes=5)
    assert worker.titles() == ["Event: Warning OOMKilling, 1 time on east"]


def test_an_event_from_a_clock_that_is_ahead_is_sent_once(worker, east):
    worker.rule(kind="events", quiet_minutes=1)
    store(east, now("ahead", -3))
    assert len(worker.work(minutes=4)) == 1


def test_the_cap_holds_patterns_back_until_there_is_room(worker, east):
    worker.rule(kind="events", hourly_cap=1)
    sent = []
    for reason in ("First", "Second", "Third"):
        store(east, now(reason, reason=reason))
        sent += worker.titles()
    assert sent == ["Event: Warning First, 1 time on east"]
    worker.skip(minutes=57)
    [held] = worker.work()
    assert (held["title"], "has held back" in held["message"]) == ("Events: 2 patterns", True)


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        (" type=Warning&q=why? ", "type=Warning&q=why%3F"),
        ("?type=Warning&range=1h&view=patterns&node=", "type=Warning"),
        ("https://watchkeeper.test/events/?not_kind=Pod&sort=count", "not_kind=Pod"),
        ("https://watchkeeper.test/events/", ""),
    ],
)
def test_a_query_is_taken_as_it_is_pasted(typed, kept):
    assert Explorer().clean(typed) == kept


@pytest.mark.parametrize("typed", ["typ=Warning", "OOMKilling", "pattern=x", "q=" + "x" * 5000])
def test_a_bad_query_is_refused(typed):
    with pytest.raises(ValueError, match=r"parameter|integer|at most"):
        Explorer().clean(typed)

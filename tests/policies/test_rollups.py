"""The rollups give the numbers that counting every event gives, however the data came about."""

import random
from datetime import timedelta
from itertools import count

import pytest
from django.contrib.auth.models import Group
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from benchmarks.policy_fleet import fill_policies
from collectors.clusters.models import Cluster
from collectors.findings.validity import mark_outdated
from collectors.policies.models import Contribution, Membership, Rollup, StateInterval
from collectors.policies.prune import sweep_rollups
from collectors.policies.rollups import groups
from collectors.policies.window import Window
from collectors.subjects.upkeep import prune
from dashboard.policies.from_rollups import Rollups
from dashboard.policies.params import ChurnParams
from dashboard.policies.policy_list import PolicyList
from tests.answers import assess
from tests.policies import objects
from tests.policies.objects import BAD, FIXED, GOOD, NO_CRD, T0, at, conflict, policy

TEXTS = [GOOD, GOOD, BAD, FIXED, NO_CRD, "Pending; waits", conflict(0), conflict(1)]
FIGURES = (
    *("policy", "events", "noisy_events", "distinct_meanings", "lower_bound", "ongoing"),
    *("clusters_by_state", "severity", "gone", "recreated"),
)


def figures(listed):
    return [
        (
            *(getattr(it, name) for name in FIGURES),
            {state: micros for state, micros in it.micros_by_state.items() if micros},
        )
        for it in listed.policies
    ]


@pytest.fixture
def agree(monkeypatch):
    """Check that the rollups are used for these clusters, and say what the history says."""

    def check(clusters, span="24h", now=None):
        params = ChurnParams(range=span)
        window = Window(params.window().length, now=now or timezone.now())
        with monkeypatch.context() as patch:
            patch.setattr(ChurnParams, "window", lambda _: window)
            quick = PolicyList(clusters, params)
            patch.setattr(Rollups, "covering", lambda *_: None)
            slow = PolicyList(clusters, params)
        assert quick.rollups
        assert figures(quick) == figures(slow)
        assert quick.standards() == slow.standards()
        quick.add_activity(quick.policies)
        assert [sum(it.activity) for it in quick.policies] == [it.events for it in quick.policies]
        return quick.policies

    return check


@pytest.mark.parametrize("seed", range(2))
def test_the_rollups_agree_with_the_history_after_each_change(
    polled, snapshot, watch, read, agree, monkeypatch, seed
):
    monkeypatch.setattr(groups, "LARGE", 2)
    chance, now, uids = random.Random(seed), timezone.now(), count()
    hub = polled("hub")
    clusters = [hub, hub, polled("east", hub=hub), snapshot("old", now - timedelta(minutes=7))]
    time, histories = now - timedelta(hours=26), {}
    for step in range(24):
        cluster, name, on = (chance.choice(it) for it in (clusters, "ab", ["east", "west"]))
        history = histories.setdefault((name, on), [])
        for _ in range(chance.choice([1, 2, 12])):
            time += timedelta(seconds=chance.uniform(1, 1400 if step < 22 else 2))
            history.append((time - timedelta(hours=chance.random() < 0.1), chance.choice(TEXTS)))
        options = {"name": name, "on": on, "template": chance.choice("xxy"), "standards": on}
        options |= {"severity": chance.choice(["low", "high"])}
        item = policy(sorted(history), metadata={"uid": str(next(uids) // 20)}, **options)
        if cluster.is_snapshot:
            read(cluster, item)
        else:
            change = chance.choice(["MODIFIED"] * 5 + ["DELETED"])
            watch(cluster, item, change=change, now=time, read_at=time - timedelta(minutes=40))
        if chance.random() < 0.25:
            read(hub, objects.managed_cluster(on, chance.choice(["True", "False"]), time))
        if chance.random() < 0.15:
            Cluster.objects.filter(name="east").update(paused=chance.random() < 0.5)
        assess()
        # The window's ends fall among the latest events, and among those of some hours before.
        end = time - timedelta(seconds=chance.uniform(0, 300))
        agree(Cluster.objects.all(), ("6h", "1h")[step % 2], end)
    for span in ("24h", "7d", "30d"):
        assert sum(it.events for it in agree(Cluster.objects.all(), span)) > 50
        agree(Cluster.objects.filter(name="hub"), span)


def test_a_range_that_starts_within_a_bucket_counts_from_the_microsecond(polled, watch, agree):
    now = timezone.now().replace(minute=7) - timedelta(hours=1)
    start, tick = now - timedelta(days=1), timedelta(microseconds=1)
    history = [(start - tick, GOOD), (start, BAD), (start + timedelta(minutes=1), GOOD)]
    watch(polled(), policy([*history, (now - timedelta(minutes=2), BAD)]))
    (listed,) = agree(Cluster.objects.all(), now=now)
    assert (listed.events, listed.micros_by_state["NonCompliant"]) == (3, 180 * 10**6)


def test_the_rollups_follow_clusters_that_are_hidden_moved_or_deleted(snapshot, read, agree):
    hub, other = snapshot("hub"), snapshot("other")
    east = snapshot("east", hub=hub)
    for cluster in (hub, other, east):
        read(cluster, policy([(T0, GOOD), (at(9), BAD)]))

    def events(**only):
        assess()
        return sum(it.events for it in agree(Cluster.objects.filter(**only)))

    assert events() == 4
    east.groups.add(Group.objects.create(name="insiders"))
    assert (events(), events(groups=None), events(name="east")) == (4, 4, 2)
    Cluster.objects.filter(name="other").update(captured_at=at(86_405))
    assert events() == 3
    east.retire()
    assert events() == 3
    Cluster.objects.all().delete()
    assert not Rollup.objects.exists()


def test_a_cluster_that_was_just_hidden_is_left_out_before_it_is_regrouped(snapshot, read):
    for name in ("open", "secret"):
        read(snapshot(name), policy([(T0, BAD)], name=f"ops.{name}"))
    assess()
    Cluster.objects.get(name="secret").groups.add(Group.objects.create(name="insiders"))
    listed = PolicyList(Cluster.objects.filter(groups=None), ChurnParams())
    assert [it.policy for it in listed.policies] == ["ops.open"]


def test_retention_takes_deleted_policies_and_old_days_out(polled, watch, agree, monkeypatch):
    live, now = polled(), timezone.now()
    then = now - timedelta(days=29)
    watch(live, policy([(then, GOOD)]), policy([(then, BAD)], name="ops.deleted"), now=then)
    watch(live, policy([], name="ops.deleted"), change="DELETED", now=then)
    assert len(agree(Cluster.objects.all(), "30d")) == 2
    monkeypatch.setattr(timezone, "now", lambda: now + timedelta(days=4))
    prune(live)
    list(sweep_rollups())
    assert [it.policy for it in agree(Cluster.objects.all(), "30d")] == ["ops.settings"]
    assert (Contribution.objects.count(), Rollup.objects.values("bucket").distinct().count()) == (
        1,
        1,
    )


def test_a_new_event_rewrites_only_its_own_replica(polled, watch):
    live, now = polled(), timezone.now()
    history = [(now - timedelta(days=days), GOOD) for days in (9, 6, 3, 0)]
    watch(live, policy(history[:3]), policy(history[:3], on="west"))
    assess()
    before = set(Contribution.objects.values_list("pk", "counts"))
    watch(live, policy(history), policy(history[:3], on="west"))
    assess()
    # All four rows of the other replica remain, and this one's two oldest days.
    assert len(before & set(Contribution.objects.values_list("pk", "counts"))) >= 6
    assert StateInterval.objects.count() == 2


def test_the_first_page_reads_no_template_of_a_large_hub_for_its_events(polled, admin_client):
    fill_policies([polled("hub"), polled("other")], 1200)
    assess()
    for query in ({}, {"cluster": "hub"}):
        with CaptureQueriesContext(connection) as queries:
            page = admin_client.get("/policies/", query).context["page"]
        assert len(page) == 20
        assert not [it for it in queries if "COUNT(DISTINCT" in it["sql"]]


@pytest.mark.slow
def test_a_thousand_and_one_snapshots_each_keep_their_own_present(db, admin_client, words):
    clusters = Cluster.objects.bulk_create(
        Cluster(name=f"s{n}", access="snapshot", captured_at=at(n * 86_400)) for n in range(1001)
    )
    fill_policies(clusters, 1001)
    mark_outdated(Cluster.objects.all())
    page = admin_client.get("/api/v1/policies", {"limit": 1000}).json()
    assert (len(page["items"]), Membership.objects.count()) == (1000, 1001)
    lede = "At least 10,110 compliance events"
    assert lede in words(range="7d")
    assert lede in words(range="7d", q="fleet")

"""Files give the same changes in any order, and never date one by when it was read."""

from itertools import permutations

import pytest

from collectors.clusters.models import Cluster
from collectors.findings.models import Change
from collectors.subjects.upkeep import prune
from tests.events.fixtures import event
from tests.health.objects import at, node, operator, pod, stamp
from tests.policies import objects as policies

COLUMNS = "time", "what", "before", "after"


def test_captures_give_the_same_changes_in_any_order(read, changes):
    captures = [
        (at(10), node(since=at(0), boot="a")),
        (at(20), node(since=at(15), boot="b", Ready="Unknown")),
        (at(30), node(since=at(25), boot="a")),
        (at(40), node(since=at(25), boot="a")),
    ]
    for number, order in enumerate(list(permutations(captures))[::5]):
        for captured, item in order:
            read(item, captured=captured, into=f"c{number}")
        assert changes(*COLUMNS, cluster=f"c{number}", lane="nodes") == [
            (stamp(at(0)), "Ready", None, "True"),
            (stamp(at(15)), "Ready", "True", "Unknown"),
            (stamp(at(20)), "boot ID", "a", "b"),
            (stamp(at(25)), "Ready", "Unknown", "True"),
            (stamp(at(30)), "boot ID", "b", "a"),
        ]


def test_only_a_failed_container_is_kept_and_nothing_that_it_said(read, changes):
    read(pod(), pod("fine", code=0, reason="Completed"), pod("oom", code=0), pod())
    assert changes("name", "what", "after", "node", lane="containers") == [
        ("web-7d9c5b6f4-x2x9z", "app", "OOMKilled", "worker-0"),
        ("oom", "app", "OOMKilled", "worker-0"),
    ]
    assert "hunter2" not in str(list(Change.objects.values()))


def test_retention_keeps_only_the_states_that_still_hold(read, changes):
    read(operator(since=at(0), Available=False), pod(), captured=at(1))
    cluster = read(operator(since=at(5), Available=True), captured=at(6))
    Cluster.objects.update(access="token", retention_days=1)
    cluster.refresh_from_db()
    prune(cluster)
    assert changes("after", lane=["operators", "containers"]) == [("True",)]


def test_a_finding_opens_at_its_own_time_and_closes_on_evidence(read, changes):
    read(node(since=at(5), Ready=False), captured=at(10))
    read(node(since=at(15)), captured=at(20))
    found = changes(*COLUMNS, lane="findings")
    assert [it for it in found if it[1] == "node-not-ready"] == [
        (stamp(at(5)), "node-not-ready", None, "open"),
        (stamp(at(20)), "node-not-ready", "open", "closed"),
    ]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_policy_shows_its_real_changes_in_any_order_and_no_noise(read, changes, order):
    good, bad = policies.GOOD, policies.BAD
    history = [(at(0), good), (at(1), good), (at(2), bad), (at(3), bad), (at(4), good)]
    files = [(at(2.5), history[:3]), (at(5), history[3:])]
    for number in order:
        read(policies.policy(files[number][1]), captured=files[number][0])
    assert changes("time", "before", "after", lane="policies") == [
        (stamp(at(0)), None, "Compliant"),
        (stamp(at(2)), "Compliant", "NonCompliant"),
        (stamp(at(4)), "NonCompliant", "Compliant"),
    ]


def test_a_hubs_policy_shows_once_on_its_managed_cluster(read, changes, client, django_user_model):
    replica = policies.policy([(at(0), policies.BAD)], on="east")
    hub = read(replica, policies.policy([(at(0), policies.BAD)], on="west"), into="hub")
    east = read(node())
    Cluster.objects.filter(pk=east.pk).update(hub=hub)
    assert changes("cluster", "namespace", lane="policies", cluster="east") == [("east", "east")]

    hub.groups.create(name="admins")
    client.force_login(django_user_model.objects.create_user("viewer"))
    assert client.get("/api/v1/changes?lane=policies").json()["items"] == []

    read(replica)
    assert sorted(changes("cluster", lane="policies")) == [("east",), ("hub",)]


def warning(name, minutes, reason="Unhealthy", **fields):
    return event(name, first=at(minutes), reason=reason, message="It failed", **fields)


def test_a_warning_is_a_change_when_it_is_new_or_far_above_its_own_rate(read, changes):
    steady = warning("steady", -300, "BackOff", last=at(50), count=7000)
    usual = [warning(f"usual-{n}", -300 + 10 * n) for n in range(33)]
    burst = [warning(f"burst-{n}", 31 + n / 20) for n in range(100)]
    routine = event("routine", first=at(41), type="Normal", reason="Pulled")
    read(steady, *usual, *burst, warning("mount", 40, "FailedMount"), routine)
    assert changes("time", "what", "after", lane="warnings") == [
        (stamp(at(31)), "Unhealthy", "burst"),
        (stamp(at(40)), "FailedMount", "new"),
    ]
    read(warning("earlier", -300, "FailedMount"), captured=at(-290))
    assert changes("after", lane="warnings") == [("burst",)]

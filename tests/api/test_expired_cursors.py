"""After a 410, a poll takes every change that a real API server still holds."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from collectors.api import watching
from tests.api.stored import counts, cursor_of
from tests.events.fixtures import event
from tests.lab import http
from tests.lab.crds import loose_crd
from tests.lab.processes import wait_for
from tests.lab.writer import POLICY_CRD
from tests.policies.objects import GROUP, conflict, policy, subscription

SUBSCRIPTION_CRD = loose_crd("operators.coreos.com/v1alpha1", "Subscription")
POLICIES = f"/apis/{GROUP}/v1/namespaces/{{}}/policies"
SUBSCRIPTIONS = "/apis/operators.coreos.com/v1alpha1/namespaces/books/subscriptions"


def expire_cursors(kube, crd, path):
    """Make the watch cache forget all changes so far, as it does with those over 75 s old.

    A change to a CRD's spec makes the server build a new cache, which begins at the present.
    """
    before = kube.call("GET", path)["metadata"]["resourceVersion"]
    kube.call("PATCH", kube.path_of(crd), {"spec": {"names": {"shortNames": ["renewed"]}}})
    watch = f"{path}?watch=true&timeoutSeconds=1&resourceVersion={before}"
    wait_for(lambda: b"too old resource version" in kube.request("GET", watch).data)


def write(kube, path, item):
    if kube.request("PATCH", f"{path}/{item['metadata']['name']}", item).status == 404:
        kube.call("POST", path, item)


@pytest.fixture
def replicas(admin_client):
    return lambda: admin_client.get("/api/v1/policies").json()["items"]


def test_a_flood_after_a_quiet_time_is_stored_whole(kube, connect, poll, replicas):
    kube.apply(POLICY_CRD)
    names, cluster = [kube.namespace(f"managed-{n}") for n in range(10)], connect(kube)
    for name in names:
        write(kube, POLICIES.format(name), policy([], on=name))
    poll(cluster, "policies")
    expire_cursors(kube, POLICY_CRD, POLICIES.format("default"))

    start = timezone.now() - timedelta(seconds=4)
    history = [
        (start + timedelta(seconds=turn / 10), conflict(turn, "v1.4.0" if turn < 12 else "v1.5.0"))
        for turn in range(31)
    ]
    for turn in range(31):
        for name in names:
            write(kube, POLICIES.format(name), policy(history[: turn + 1], on=name))
    assert poll(cluster, "policies").state == "ok"
    found = [
        (item["events"], item["causes"]["changed"], item["episodes"], item["lower_bound"])
        for item in replicas()
    ]
    assert found == [(31, 1, ["flood"], False)] * 10
    assert not cluster.gaps.exists()


@pytest.fixture
def fail(kube):
    """Give a Subscription a new failure. Unlike a policy, it keeps no history of its own."""
    kube.apply(SUBSCRIPTION_CRD)
    kube.namespace("books")
    return lambda name, text: write(kube, SUBSCRIPTIONS, subscription(f"No {text}", name))


def test_only_what_changed_in_the_forgotten_part_is_a_gap(kube, connect, poll, fail, replicas):
    cluster = connect(kube)
    for name in ("quiet", "busy", "early", "deleted"):
        fail(name, "start")
    poll(cluster, "subscriptions")
    fail("busy", "trace")
    fail("early", "luck")
    kube.call("DELETE", f"{SUBSCRIPTIONS}/deleted")
    expire_cursors(kube, SUBSCRIPTION_CRD, SUBSCRIPTIONS)
    for text in ("bundle", "channel", "catalog"):
        fail("quiet", text)
        fail("busy", text)

    source = poll(cluster, "subscriptions")
    found = {it["policy"]: (it["state"], it["events"], it["lower_bound"]) for it in replicas()}
    assert found == {
        "books.quiet": ("NonCompliant", 4, False),
        "books.busy": ("NonCompliant", 4, True),
        "books.early": ("NonCompliant", 2, True),
        "books.deleted": ("Unknown", 1, False),
    }
    assert cluster.gaps.count() == 1
    assert not cursor_of(source).keys() & {"skipped", "relist"}


def test_a_change_between_the_watch_and_its_list_is_not_skipped(
    kube, connect, poll, fail, replicas, monkeypatch
):
    def watch_and_then_write(*arguments):
        caught_up = watching.watch_to(*arguments)
        fail("ledger", "channel")
        fail("ledger", "catalog")
        return caught_up

    cluster = connect(kube)
    fail("ledger", "start")
    poll(cluster, "subscriptions")
    cluster.sources.update(failures=1, last_attempt=timezone.now())
    fail("ledger", "bundle")
    with monkeypatch.context() as patch:
        patch.setattr("collectors.api.follow.watch_to", watch_and_then_write)
        poll(cluster, "subscriptions")
    poll(cluster, "subscriptions")
    assert [(item["events"], item["lower_bound"]) for item in replicas()] == [(4, False)]


def test_a_brief_event_is_found_though_a_quiet_cursor_was_compacted(kube, connect, namespace, poll):
    cluster = connect(kube, namespaces=[namespace])
    poll(cluster, "events")
    kube.apply(event("elsewhere", "default"), event("elsewhere-too", "default"))
    quiet = cursor_of(poll(cluster, "events"))
    assert int(quiet["version"]) < int(quiet["last_head"])
    compaction = {"revision": quiet["last_head"], "physical": True}
    http.request("POST", f"{kube.etcd_url}/v3/kv/compaction", json=compaction)
    kube.apply(brief := event("brief", namespace))
    kube.call("DELETE", kube.path_of(brief))
    assert poll(cluster, "events").state == "ok"
    assert (counts(cluster), cluster.gaps.count()) == ({"brief": 1}, 0)


def test_a_server_that_forgets_faster_than_it_is_asked_is_listed(
    kube, proxy, connect, namespace, poll
):
    def always_one_further(exchange):
        asked = int(exchange.path.partition("resourceVersion=")[2].partition("&")[0])
        status = {"code": 410, "message": f"too old resource version: {asked} ({asked + 1})"}
        exchange.reply(200, json.dumps({"type": "ERROR", "object": status}).encode() + b"\n")

    cluster = connect(proxy, namespaces=[namespace])
    poll(cluster, "events")
    kube.apply(*(event(f"e{n}", namespace) for n in range(12)))
    with proxy.showing(always_one_further, on="watch") as refusals:
        assert poll(cluster, "events").state == "ok"
    assert (refusals.hits, len(counts(cluster))) == (1 + len(watching.LEADS), 12)

"""Changes are polled from a real API server. tests/faults follows them through faults."""

from datetime import timedelta

import pytest
import yaml
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.fields import NEVER
from collectors.findings.models import Change
from collectors.objects.models import StoredObject
from tests.events.fixtures import event
from tests.health import objects as o
from tests.lab import proxy as faults
from tests.lab.crds import loose_crd
from tests.lab.kubernetes import ROLE
from tests.lab.processes import wait_for
from tests.lab.proxy import Proxy

pytestmark = pytest.mark.django_db(transaction=True)

MACHINE = "machineconfiguration.openshift.io/v1"
MACHINE_CRDS = [loose_crd(MACHINE, it, "Cluster") for it in ("KubeletConfig", "MachineConfigPool")]


def this_second():
    return timezone.now().replace(microsecond=0)


def test_a_cordon_or_a_pause_that_is_undone_unseen_is_a_gap_but_a_quiet_relist_is_none(
    kube, connect, poll
):
    def gaps_after(*versions):
        kube.apply(*versions)
        with proxy.showing(faults.refusal(410, "Expired"), on="watch"):
            assert {poll(cluster, it).outcome for it in sources} == {"ok"}
        return {gap.source: gap for gap in cluster.gaps.all()}

    sources, node, pool = ("nodes", "kubeletconfigs"), o.node(), o.pool() | {"status": {}}
    paused, unpaused = (pool | {"spec": pool["spec"] | {"paused": it}} for it in (True, False))
    kube.apply(*MACHINE_CRDS, node, unpaused)
    with Proxy(kube) as proxy:
        cluster = connect(kube, url=proxy.url)
        assert gaps_after() == gaps_after() == {}
        stored, began = cluster.changes.exclude(lane="findings").count(), timezone.now()
        gaps = gaps_after(o.node(cordoned=True), node, paused, unpaused)
        assert [gaps[it].start <= began < gaps[it].end for it in sources] == [True, True]
        assert cluster.changes.exclude(lane="findings").count() == stored

        cluster.gaps.all().delete()
        kube.call("DELETE", kube.path_of(node))
        assert set(gaps_after()) == {"nodes"}


def test_a_live_clusters_page_trusts_its_nodes_beside_its_warnings(
    kube, connect, poll, admin_client
):
    kube.apply(o.node(), event(namespace="default", first=this_second()))
    cluster = connect(kube)
    assert {poll(cluster, source).outcome for source in ("nodes", "events")} == {"ok"}
    page = admin_client.get(cluster.get_absolute_url()).context
    assert (len(page["noisiest"]), page["nodes"][0].state.text) == (1, "Ready")
    lanes = admin_client.get("/timeline/?range=1h").context["chart"].lanes
    assert [lane.name for lane in lanes if not lane.gaps] == ["alerts"]


def test_a_nodes_life_is_told_and_a_heartbeat_is_no_change(kube, connect, poll, read, changes):
    hour_ago = this_second() - timedelta(hours=1)
    kube.apply(node := o.node(since=hour_ago))
    poll(cluster := connect(kube), "nodes")
    assert changes("what", "time", lane="nodes")[0] == ("Ready", o.stamp(hour_ago))

    node["status"]["conditions"][0]["lastHeartbeatTime"] = o.stamp(this_second())
    kube.apply(node, o.node(since=hour_ago, cordoned=True), o.node(since=hour_ago, boot="b"))
    read(node, captured=this_second(), into="lab")
    kube.call("DELETE", kube.path_of(node))
    poll(cluster, "nodes")
    assert changes("what", "before", "after", lane="nodes") == [
        ("Ready", None, "True"),
        ("presence", None, "Joined"),
        ("Cordoned", "False", "True"),
        ("Cordoned", "True", "False"),
        ("boot ID", "a", "b"),
        ("presence", None, "Left"),
    ]


def test_a_role_that_may_only_list_still_follows_a_kubelet_config(kube, connect, poll, changes):
    role = next(it for it in yaml.safe_load_all(ROLE.read_text()) if it["kind"] == "ClusterRole")
    for rule in role["rules"]:
        rule["verbs"] = [verb for verb in rule["verbs"] if verb != "watch"]
    config = {"apiVersion": MACHINE, "kind": "KubeletConfig", "metadata": {"name": "dense"}}
    kube.apply(role, *MACHINE_CRDS)
    poll(cluster := connect(kube), "kubeletconfigs")
    for pods in (300, 400):
        kube.apply(config | {"spec": {"kubeletConfig": {"maxPods": pods}}})
        assert poll(cluster, "kubeletconfigs").outcome == "ok"
    kube.call("DELETE", kube.path_of(config))
    poll(cluster, "kubeletconfigs")
    assert changes("before", "after", lane="pools") == [
        (None, "Created"),
        ("1", "2"),
        (None, "Deleted"),
    ]


def test_an_object_made_again_between_two_polls_went_first_and_is_stored_once(
    kube, connect, poll, changes
):
    kube.apply(first := o.node(since=this_second() - timedelta(hours=1)))
    poll(cluster := connect(kube), "nodes")
    kube.call("DELETE", kube.path_of(first))
    kube.apply(again := o.node(since=this_second()))
    poll(cluster, "nodes")
    again["status"]["conditions"][0]["lastHeartbeatTime"] = o.stamp(this_second())
    kube.apply(again)
    poll(cluster, "nodes")
    presence = [it for what, it in changes("what", "after", lane="nodes") if what == "presence"]
    assert presence == ["Joined", "Left", "Joined"]
    assert cluster.changes.filter(what="Ready").count() == 2
    assert cluster.changes.filter(what="Ready", until=NEVER).count() == 1


def test_a_node_that_only_old_files_knew_did_not_leave_just_now(kube, connect, poll, read):
    cluster, captured = connect(kube), this_second() - timedelta(days=2)
    Cluster.objects.update(created_at=captured)
    cluster.refresh_from_db()
    read(o.node("before", since=captured, Ready=False), captured=captured, into="lab")
    poll(cluster, "nodes")
    read(o.node("after", since=captured, Ready=False), captured=captured, into="lab")
    ends = cluster.changes.filter(lane="nodes").values_list("name", "what", "until")
    assert sorted(ends) == [("after", "Ready", captured), ("before", "Ready", captured)]
    # The first poll came two days after the cluster was added.
    assert cluster.gaps.get(source="nodes").start == captured


def test_pods_are_read_only_with_the_switch_and_its_own_role(kube, connect, poll, changes):
    kube.account_token("shop", "default")
    cluster = connect(kube)
    cluster.created_at -= timedelta(hours=1)
    assert poll(cluster, "pods").outcome == "not_installed"
    cluster.pods = True
    cluster.save()
    assert poll(cluster, "pods").outcome == "forbidden"

    kube.apply(*yaml.safe_load_all(ROLE.with_name("rbac-pods.yaml").read_text()))
    wait_for(lambda: poll(cluster, "pods").outcome == "ok")
    # No Pod has failed, but any that did before the switch was on is unknown.
    assert cluster.gaps.get(source="pods").start == cluster.created_at
    kube.apply(o.pod(ended=this_second() - timedelta(minutes=9)))
    for minutes in (2, 1):
        ended = this_second() - timedelta(minutes=minutes)
        kube.apply(o.pod(ended=ended, code=1, reason="Error"))
    poll(cluster, "pods")
    assert changes("after", lane="containers") == [("OOMKilled",), ("Error",), ("Error",)]
    assert not StoredObject.objects.filter(kind="Pod").exists()
    assert "hunter2" not in str(list(Change.objects.values()))


def test_a_new_server_version_is_one_change_though_replicas_answer_by_turns(
    kube, connect, poll, changes
):
    with Proxy(kube) as proxy:
        cluster = connect(kube, url=proxy.url)
        for version in ("v1.34.1", "v1.35.0", "v1.34.1", "v1.35.0"):
            with proxy.showing(faults.answer(200, f'{{"gitVersion": "{version}"}}'), on="version"):
                poll(cluster, "version")
    assert changes("before", "after", lane="version") == [("v1.34.1", "v1.35.0")]

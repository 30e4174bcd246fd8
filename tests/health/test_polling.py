"""Changes are polled from a real API server, also through faults."""

from datetime import timedelta
from itertools import count

import pytest
import yaml
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.fields import NEVER
from collectors.findings.models import Change
from collectors.objects.models import StoredObject
from tests.health import objects as o
from tests.lab import proxy as faults
from tests.lab.crds import loose_crd
from tests.lab.kubernetes import ROLE
from tests.lab.processes import wait_for
from tests.lab.proxy import Proxy

pytestmark = pytest.mark.django_db(transaction=True)

CONFIG, MACHINE = "config.openshift.io/v1", "machineconfiguration.openshift.io/v1"


def this_second():
    return timezone.now().replace(microsecond=0)


class Flipper:
    """This flips a condition of an operator and of a node, and remembers each flip."""

    def __init__(self, kube):
        self.kube, self.flips, self.turns = kube, [], count()
        kube.apply(loose_crd(CONFIG, "ClusterOperator", "Cluster"))
        self.flip()

    def flip(self, times=1):
        for _ in range(times):
            now, status = this_second(), str(next(self.turns) % 2 == 0)
            operator = o.operator(since=now, Available=status)
            path = self.kube.path_of(operator)
            if self.kube.request("PATCH", path, operator).status == 404:
                self.kube.call("POST", path.rpartition("/")[0], operator)
            self.kube.apply(o.node(since=now, Ready=status))
            self.flips.append((now, status))

    def lost(self, cluster, what, source):
        """Return how many flips weren't stored. Each must lie in a gap, and none be made up."""
        rows = cluster.changes.filter(what=what, is_transition=True).order_by("time", "pk")
        lost = list(self.flips)
        for flip in rows.values_list("time", "after"):
            lost.remove(flip)
        gaps = cluster.gaps.filter(source=source).values_list("start", "end")
        assert all(any(start <= time <= end for start, end in gaps) for time, _ in lost)
        return len(lost)


def test_each_flip_is_stored_once_or_lies_in_a_gap(own_kube, connect, poll):
    def poll_both():
        return {poll(cluster, source).outcome for source in ("clusteroperators", "nodes")}

    def lost():
        return writer.lost(cluster, "Available", "clusteroperators"), writer.lost(
            cluster, "Ready", "nodes"
        )

    writer = Flipper(kube := own_kube())
    with Proxy(kube) as proxy:
        cluster = connect(kube, url=proxy.url)
        assert poll_both() == {"ok"}
        writer.flip(4)
        assert (poll_both(), lost(), cluster.gaps.count()) == ({"ok"}, (0, 0), 0)

        for fault in (faults.refusal(429, "Slow down"), faults.html_page(502), faults.cut_short):
            writer.flip(3)
            with proxy.showing(fault, on="(list|head) (clusteroperators|nodes)"):
                assert "ok" not in poll_both()
            assert (poll_both(), lost()) == ({"ok"}, (0, 0))

        writer.flip(4)
        with proxy.showing(faults.cut_short, on="watch"):
            poll_both()
        assert (poll_both(), lost()[1]) == ({"ok"}, 0)

        writer.flip(5)
        kube.apiserver.stop()
        assert poll_both() == {"unreachable"}
        kube.apiserver.start()
        kube.wait_until_ready()
        writer.flip(2)
        assert poll_both() == {"ok"}
        assert min(lost()) > 0
        assert (
            cluster.changes.filter(what="Available").latest("time", "pk").after
            == writer.flips[-1][1]
        )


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
    crds = (loose_crd(MACHINE, kind, "Cluster") for kind in ("KubeletConfig", "MachineConfigPool"))
    config = {"apiVersion": MACHINE, "kind": "KubeletConfig", "metadata": {"name": "dense"}}
    kube.apply(role, *crds)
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
    kube.apply(o.pod(ended=this_second() - timedelta(minutes=9)))
    cluster = connect(kube)
    assert poll(cluster, "pods").outcome == "not_installed"
    cluster.pods = True
    cluster.save()
    assert poll(cluster, "pods").outcome == "forbidden"

    kube.apply(*yaml.safe_load_all(ROLE.with_name("rbac-pods.yaml").read_text()))
    wait_for(lambda: poll(cluster, "pods").outcome == "ok")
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

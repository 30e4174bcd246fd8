"""On a real API server with OpenShift's own CRDs. The tests write the statuses."""

import pytest
import yaml

from collectors.findings.models import Assessment
from collectors.formats.labels import Selector
from collectors.kubelet.checker.manifests import layout_of
from collectors.kubelet.config.fields import NEWEST
from collectors.kubelet.inventory import load_inventory
from collectors.objects.models import StoredObject
from tests.kubelet.objects import config, manifests, node, pool, unchecked, verdicts
from tests.lab.programs import sample

SOURCE = "kubeletconfigs"


@pytest.fixture(scope="module")
def crds():
    names = "kubeletconfigs", "machineconfigpools"
    return [yaml.safe_load(sample(f"crds/{name}.yaml").read_text()) for name in names]


@pytest.fixture
def apply(kube, crds):
    return lambda *objects: kube.apply(*crds, *objects)


def report_of(cluster):
    cluster.refresh_from_db()
    return load_inventory(cluster).report


def test_plain_kubernetes_is_not_installed(kube, connect, poll):
    assert poll(connect(kube), SOURCE).state == "not_installed"
    assert not StoredObject.objects.exists()


def test_findings_follow_the_clusters_configs_and_nodes(kube, apply, connect, poll):
    greedy, small = config("systemReserved: {memory: 9Gi}, maxPod: 9"), node("small", "8Gi")
    apply(greedy, pool(machines=1), node("big", "64Gi"))
    cluster = connect(kube)
    poll(cluster, "version")

    def after_a_poll():
        assert {poll(cluster, source).state for source in (SOURCE, "nodes")} == {"ok"}
        assert unchecked(report_of(cluster)) == []
        return [found.rule for found in report_of(cluster).findings]

    assert after_a_poll() == ["unknown-field"]
    apply(small)
    assert after_a_poll() == ["unknown-field", "over-capacity"]
    kube.call("DELETE", kube.path_of(small))
    assert after_a_poll() == ["unknown-field"]
    kube.call("DELETE", kube.path_of(greedy))
    assert after_a_poll() == []


def test_a_polled_cluster_has_only_the_pools_that_it_lists(kube, apply, connect, poll):
    apply(config(on="master"), pool())
    poll(cluster := connect(kube), SOURCE)
    assert verdicts(report_of(cluster)) == ["refused no-pool spec.machineConfigPoolSelector"]


def test_configs_are_still_checked_where_nodes_are_denied(kube, apply, connect, poll):
    rbac, metadata = "rbac.authorization.k8s.io", {"name": "no-nodes"}
    rule = {
        "apiGroups": ["machineconfiguration.openshift.io"],
        "resources": ["*"],
        "verbs": ["list"],
    }
    role = {
        "apiVersion": f"{rbac}/v1",
        "kind": "ClusterRole",
        "metadata": metadata,
        "rules": [rule],
    }
    binding = {
        "apiVersion": f"{rbac}/v1",
        "kind": "ClusterRoleBinding",
        "metadata": metadata,
        "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", **metadata},
        "subjects": [{"kind": "ServiceAccount", "namespace": "default", **metadata}],
    }
    apply(role, binding, config("systemReserved: {memory: 1GB}"), pool(), node())
    cluster = connect(kube, token=kube.account_token("default", "no-nodes"))
    poll(cluster, SOURCE)
    source = poll(cluster, "nodes")
    assert (source.state, "nodes" in source.error) == ("forbidden", True)
    assert verdicts(report_of(cluster)) == ["breaks-node reserved-quantity systemReserved.memory"]
    assert "over-capacity" in unchecked(report_of(cluster))


def test_a_dump_and_a_poll_give_the_same_rows(kube, apply, connect, poll, snapshot):
    objects = config("maxPods: 500"), pool(), node()
    apply(*objects)
    poll(polled := connect(kube), SOURCE)
    poll(polled, "nodes")
    dumped = snapshot(*(kube.call("GET", kube.path_of(item)) for item in objects))
    rows = StoredObject.objects.order_by("kind").values_list("kind", "name", "body")
    assert len(rows.filter(cluster=polled)) == 3
    assert list(rows.filter(cluster=polled)) == list(rows.filter(cluster=dumped))


def test_a_poll_that_changes_no_stored_field_causes_no_judgement(kube, apply, connect, poll):
    (beating := node())["metadata"]["annotations"] = {"heartbeat": "0"}
    apply(config(), pool(), beating)
    poll(cluster := connect(kube), SOURCE)
    assert list(poll(cluster, "nodes").cursor) == ["nodes/"]  # Stored cursors depend on this key.
    assessed_at = Assessment.objects.filter(subject="kubelet").values_list("assessed_at").get
    before = assessed_at()
    beating["metadata"]["annotations"] = {"heartbeat": "1"}
    apply(beating)
    poll(cluster, SOURCE)
    poll(cluster, "nodes")
    assert assessed_at() == before
    apply(node(memory="8Gi"))
    poll(cluster, "nodes")
    assert assessed_at() > before


def test_the_checker_agrees_with_the_api_server_on_what_it_stores(kube, apply):
    apply()
    metadata = [
        *(
            {"name": name}
            for name in ("a.b-c", "", "A", "a_b", "a-", "a..b", "a" * 253, "a" * 254, 5)
        ),
        *({"generateName": prefix} for prefix in ("a-", "A-")),
        *(
            {"name": "a", "labels": it}
            for it in ({"a/b": None}, {"a": True}, {"a b": ""}, {"a": "-"})
        ),
        *(
            {"name": "a", "annotations": it}
            for it in ({"A.b/c": "d e"}, {"a": 1}, {"a/b/c": ""}, [])
        ),
    ]
    selectors = [
        {"matchLabels": {"a": None}},
        {"matchLabels": {"a": None, "b": ""}},
        {"matchLabels": {"a": True}},
        {"matchExpressions": [{"key": "a", "operator": "In", "values": [None]}]},
        {"matchExpressions": [{"key": "a", "operator": "in"}]},
        {"matchExpressions": [{"key": "a"}]},
    ]
    bodies = [config() | {"metadata": each} for each in metadata]
    bodies += [config(machineConfigPoolSelector=each) for each in selectors]
    path = kube.path_of(config()).rpartition("/")[0] + "?dryRun=All"
    for body in bodies:
        ((ours, admission),) = layout_of(manifests(body), NEWEST).admissions.items()
        reply = kube.request("POST", path, body)
        assert admission.is_stored == (reply.status == 201), body
        if admission.is_stored:
            assert ours.selector == Selector.of(reply.json()["spec"]["machineConfigPoolSelector"])

"""On a real API server with OpenShift's own CRDs. The tests write the statuses."""

import pytest
import yaml

from collectors.kubelet.assessing import assess
from collectors.kubelet.models import StoredObject
from tests.kubelet.objects import config, node, pool, unchecked, verdicts
from tests.lab.programs import sample

SOURCE = "kubeletconfigs"


@pytest.fixture(scope="module")
def crds():
    names = "kubeletconfigs", "machineconfigpools"
    return [yaml.safe_load(sample(f"crds/{name}.yaml").read_text()) for name in names]


@pytest.fixture
def apply(kube, crds):
    applied = {}

    def apply(*objects):
        kube.apply(*crds, *objects)
        applied.update({kube.path_of(item): item for item in objects})

    yield apply
    for path in applied:
        kube.request("DELETE", path)


def report_of(cluster):
    cluster.refresh_from_db()
    return assess([cluster])[cluster].report


def test_plain_kubernetes_is_not_installed_and_its_nodes_are_not_read(kube, connect, poll):
    """First in this file, before any test has installed the CRDs."""
    assert poll(connect(kube), SOURCE).state == "not_installed"
    assert not StoredObject.objects.exists()


def test_findings_follow_the_clusters_configs_and_nodes(kube, apply, connect, poll):
    greedy, small = config("systemReserved: {memory: 9Gi}, maxPod: 9"), node("small", "8Gi")
    apply(greedy, pool(machines=1), node("big", "64Gi"))
    cluster = connect(kube)
    poll(cluster, "version")

    def after_a_poll():
        assert poll(cluster, SOURCE).state == "ok"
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
    source = poll(cluster, SOURCE)
    assert (source.state, "nodes" in source.error) == ("forbidden", True)
    assert verdicts(report_of(cluster)) == ["breaks-node reserved-quantity systemReserved.memory"]
    assert "over-capacity" in unchecked(report_of(cluster))


def test_a_dump_and_a_poll_give_the_same_rows(kube, apply, connect, poll, snapshot):
    objects = config("maxPods: 500"), pool(), node()
    apply(*objects)
    poll(polled := connect(kube), SOURCE)
    dumped = snapshot(*(kube.call("GET", kube.path_of(item)) for item in objects))
    rows = StoredObject.objects.order_by("kind").values_list("kind", "name", "body", "version")
    assert len(rows.filter(cluster=polled)) == 3
    assert list(rows.filter(cluster=polled)) == list(rows.filter(cluster=dumped))

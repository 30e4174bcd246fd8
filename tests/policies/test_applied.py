"""The faults in what a policy would apply, on each cluster that it is placed on."""

import pytest
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.findings.assessing import assess_due
from collectors.findings.models import Assessment, Finding
from collectors.hubs.configuring import DiscoverySettings, configure
from collectors.policies.models import Template
from tests.hubs.objects import managed_cluster
from tests.kubelet.objects import config
from tests.manifests.objects import (
    OLD_JOB,
    autoscaler,
    block,
    configuration_policy,
    profile,
    templates,
    thing,
)
from tests.policies.objects import GOOD, at, policy
from tests.policies.test_polling import install

FLOWS = thing("flowcontrol.apiserver.k8s.io/v1beta3", "FlowSchema", "batch")
ROLLED_BACK = thing("apps/v1", "Deployment", spec={"rollbackTo": {"token": "hunter2"}})
PART_TEMPLATED = '{"maxPods": {{hub .Pods hub}}, "systemReserved": {"memory": "9GB"}}'


def replica(*objects, on="east", action="enforce", generation=1, spec=None, **options):
    spec = spec or {"object-templates": templates(*objects, **options)}
    metadata = {"generation": generation}
    return policy([(at(0), GOOD)], on=on, action=action, spec=spec, metadata=metadata)


def running(name, kubernetes, openshift=None):
    body = thing("cluster.open-cluster-management.io/v1", "ManagedCluster", name)
    body["metadata"]["labels"] = {"openshiftVersion": openshift} if openshift else {}
    available = {"type": "ManagedClusterConditionAvailable", "status": "True"}
    return body | {"status": {"version": {"kubernetes": kubernetes}, "conditions": [available]}}


def faults():
    """Judge what is due, and return each open fault as `cluster[/managed] check severity`."""
    for _ in "a cluster", "what it makes due":
        assess_due(Cluster.objects.all(), due_by=timezone.now())
    found = Finding.objects.filter(until=None, subject="policies", details__has_key="template")
    return sorted(
        f"{it.cluster.name}{f'/{it.managed_cluster}' * bool(it.managed_cluster)} "
        f"{it.check_name} {it.severity}{' unconfirmed' * (not it.was_confirmed)}"
        for it in found
    )


def summary(cluster):
    row = Assessment.objects.get(cluster=cluster, subject="policies")
    return row.text, row.detail


def test_each_cluster_is_judged_by_its_own_release_and_not_by_the_hubs(snapshot, read):
    hub, versions = snapshot(kubernetes_version="1.34"), {"a": "1.30", "b": "1.31", "c": "1.32"}
    read(hub, *(running(name, f"v{version}.2") for name, version in versions.items()))
    read(hub, *(replica(FLOWS, on=name) for name in (*versions, "unlisted", "local-cluster")))
    assert faults() == [
        "hub removed-api error",
        "hub/b removed-api warning",
        "hub/c removed-api error",
    ]
    text, detail = summary(hub)
    assert (text, "1 template not fully checked" in detail) == ("3 faults in what is applied", True)
    warned = Finding.objects.get(managed_cluster="b")
    read(hub, running("b", "v1.32.0"), captured_at=at(4000))
    read(hub, running("b", "v1.29.0"), captured_at=at(3000))
    assert "hub/b removed-api error" in faults()
    assert Finding.objects.get(managed_cluster="b").pk == warned.pk


def test_openshifts_own_removals_count_only_on_openshift(hub, read):
    snapshots = thing("snapshot.storage.k8s.io/v1beta1", "VolumeSnapshotClass")
    read(hub, running("east", "v1.24.0", "4.11.5"), running("west", "v1.24.0"))
    read(hub, replica(snapshots), replica(snapshots, on="west"))
    assert faults() == ["hub/east removed-api error", "hub/west addon-api warning"]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (replica(config("failSwapOn: false")), ["forbidden-field error"]),
        (replica(config("maxPods: -1"), action="inform"), ["out-of-range warning"]),
        (
            replica(spec={"object-templates-raw": str(block(templates(OLD_JOB)))}),
            ["removed-api error"],
        ),
        (replica(OLD_JOB, compliance="mustnothave"), []),
        (
            replica(ROLLED_BACK, autoscaler("extensions/v1beta1"), profile(PART_TEMPLATED)),
            ["old-field error", "removed-reference error", "reserved-quantity error"],
        ),
        (replica(config("maxPods: '{{ .Pods }}'"), thing("v1", "Endpoints")), []),
        (replica(config() | {"spec": {"kubeletConfig": {"maxPods": 300}}}), []),
    ],
)
def test_a_template_is_read_as_lint_reads_it(hub, read, body, expected):
    read(hub, running("east", "v1.34.1", "4.21.0"))
    read(hub, body)
    assert faults() == [f"hub/east {each}" for each in expected]


def test_only_evidence_closes_a_fault(hub, read):
    read(hub, running("east", "v1.31.1", "4.18.0"))
    steps = [
        (replica(config("maxPods: -1")), ["hub/east out-of-range error"]),
        (replica(config("maxPods: '{{ .Pods }}'")), ["hub/east out-of-range error unconfirmed"]),
        (
            replica(spec={"object-templates-raw": "- ["}),
            ["hub/east out-of-range error unconfirmed"],
        ),
        (replica(config("maxPods: 300")), []),
    ]
    for generation, (body, expected) in enumerate(steps, start=1):
        body["metadata"]["generation"] = generation
        read(hub, body)
        assert faults() == expected
    assert Finding.objects.filter(check_name="out-of-range").count() == 1


def test_a_registered_cluster_takes_its_faults_over_and_has_each_once(hub, snapshot, read):
    read(hub, running("east", "v1.30.0"))
    read(hub, replica(OLD_JOB))
    assert faults() == ["hub/east removed-api error"]
    east = snapshot("prod", hub=hub, name_on_hub="east", kubernetes_version="1.24")
    assert faults() == ["prod removed-api warning"]
    read(east, replica(OLD_JOB))
    assert faults() == ["prod removed-api warning"]
    east.retire()
    assert faults() == ["hub/east removed-api error"]


def test_a_cluster_that_is_no_hub_is_judged_for_the_policies_that_it_holds(polled, watch):
    cluster = polled(kubernetes_version="1.30")
    cluster.sources.filter(name="managedclusters").update(outcome="not_installed")
    watch(cluster, replica(OLD_JOB, on="another-name"))
    watch(cluster, configuration_policy(config("maxPods: -1")))
    assert faults() == ["polled out-of-range warning", "polled removed-api error"]


def test_nothing_that_can_hold_a_secret_is_stored(hub, read):
    env = {"spec": {"env": [{"name": "TOKEN", "value": "hunter2"}]}}
    headers = config("staticPodURLHeader: {Authorization: [hunter2]}")
    secret = thing("v1", "Secret", stringData={"a": "hunter2"})
    read(hub, replica(secret, OLD_JOB | env, headers, ROLLED_BACK))
    contents = Template.objects.get().contents
    assert ("hunter2" in contents, "nightly" in contents, "Secret" in contents) == (
        False,
        True,
        False,
    )


def test_on_a_real_hub_a_discovered_cluster_has_the_fault_until_the_policy_is_mended(
    kube, connect, poll, admin_client
):
    for name in "policies", "managedclusters":
        install(kube, name)
    hub = connect(kube, "hub")
    configure(hub, DiscoverySettings())

    def after(*objects):
        kube.apply(*objects)
        for source in "policies", "managedclusters", "hubclusters":
            assert poll(hub, source).outcome == "ok"
        return faults()

    def release(name, openshift, kubernetes):
        body = managed_cluster(name, openshift=openshift)
        body["status"]["version"] = {"kubernetes": kubernetes}
        return body

    placed = [replica(FLOWS, on=kube.namespace(name)) for name in ("old", "new")]
    clusters = release("old", "4.17.1", "v1.30.4"), release("new", "4.19.1", "v1.32.4")
    assert after(*clusters, *placed) == ["new removed-api error"]
    (item,) = admin_client.get(
        "/api/v1/findings", {"cluster": "new", "subject": "policies"}
    ).json()["items"]
    assert (item["name"], item["confirmed"]) == ("ops.settings", True)
    assert item["fix"] == "Use flowcontrol.apiserver.k8s.io/v1."
    assert admin_client.get(item["url"]).status_code == 200
    upgraded = release("old", "4.18.1", "v1.31.4")
    assert after(upgraded) == ["new removed-api error", "old removed-api warning"]
    mended = replica(FLOWS | {"apiVersion": "flowcontrol.apiserver.k8s.io/v1"}, on="new")
    del mended["metadata"]["generation"]
    assert after(mended) == ["old removed-api warning"]
    kube.call("DELETE", kube.path_of(placed[0]))
    assert after() == []

"""Each check has cases that pass, fail and are unread. The answers are model-labelled."""
# ruff: noqa: E501 - the table has one case to a line

import re
import subprocess
from collections import Counter
from datetime import UTC, date, datetime

import pytest

from collectors.clusters.models import Cluster
from collectors.formats.releases import minor_of, parse_release
from collectors.objects.fields import cut_down
from collectors.objects.load import ObjectList
from collectors.removals.parse.gates import not_upgradeable
from collectors.removals.readiness.evidence import Evidence
from collectors.upgrades.by_hand import TASKS, tasks_for
from collectors.upgrades.checks import CHECKS
from collectors.upgrades.facts import Facts
from collectors.upgrades.kinds import POD
from collectors.upgrades.preflight import run_preflight
from collectors.upgrades.route import parse_destination
from collectors.upgrades.sources import SOURCE_OF
from tests.kubelet.objects import config
from tests.upgrades import objects as o

NOW = datetime(2026, 9, 1, tzinfo=UTC)
MASTER = {"node-role.kubernetes.io/control-plane": ""}


def preflight(version, objects, target=None, today=date(2026, 1, 15), **more):
    is_openshift = bool(version) and not version.lstrip("v").startswith("1.")
    stored = {}
    for kind in [*SOURCE_OF, POD]:
        own = [
            it
            for it in objects
            if (it["apiVersion"].rpartition("/")[0], it["kind"]) == (kind.group, kind.name)
        ]
        stored[kind] = ObjectList([cut_down(kind, it) for it in own], is_read=bool(own))
    versions = {"openshift_version" if is_openshift else "kubernetes_version": version}
    evidence = Evidence(
        now=NOW,
        version=parse_release(version) if version else None,
        openshift=minor_of(version) if is_openshift else None,
        is_openshift=is_openshift,
        is_snapshot=True,
        not_upgradeable=next(
            (not_upgradeable(it) for it in objects if it["kind"] == "ClusterVersion"), None
        ),
    )
    facts = Facts(
        Cluster(name="east", access="snapshot", **versions), stored, evidence, today, **more
    )
    return run_preflight(facts, target and parse_destination(target))


def answer(found, name):
    """Return text such as `block kubelet-behind@1.34`."""
    each = next(it for it in found.checks if it.check.name == name)
    return " ".join([each.result, *(f"{it.obstacle.rule.name}@{it.hop}" for it in each.items)])


def proxy(image):
    spec = {"template": {"spec": {"containers": [{"image": image}]}}}
    return o.thing("apps/v1", "DaemonSet", "kube-system/kube-proxy", spec=spec)


def stale(item):
    item["metadata"]["generation"] = 2
    return item


def credentials(ready_for=None):
    marks = ready_for and {"cloudcredential.openshift.io/upgradeable-to": ready_for}
    kind = "operator.openshift.io/v1", "CloudCredential"
    return o.thing(*kind, "cluster", annotations=marks, spec={"credentialsMode": "Manual"})


def health_check(watched, annotations=None):
    kind, spec = (
        ("machine.openshift.io/v1beta1", "MachineHealthCheck"),
        {"unhealthyConditions": [{"type": watched}]},
    )
    return o.thing(*kind, "openshift-machine-api/workers", annotations=annotations, spec=spec)


K, OS = "1.33.2", "4.20.8"
DOWN, TO_GUARD = o.endpoints(ready=False), {"service": {"namespace": "mesh", "name": "guard"}}
CONVERTED = {"conversion": {"strategy": "Webhook", "webhook": {"clientConfig": TO_GUARD}}}
QUIET = o.webhook(policy="Ignore"), o.webhook("Mutating", policy="Ignore")
SYNC_FAILED = {
    "conditions": [{"type": "DisruptionAllowed", "status": "False", "reason": "SyncFailed"}]
}
IPVS = o.thing(
    "v1", "ConfigMap", "kube-system/kube-proxy", data={"config.conf": 'a: 1\nmode: "ipvs"'}
)
UNMANAGED = [{"kind": "Deployment", "name": "console", "unmanaged": True}]
FAILED_INSTALL = o.thing(
    *("operators.coreos.com/v1alpha1", "Subscription", "backup/backup"),
    status={"conditions": o.conditions(InstallPlanFailed=True)},
)
SNAPSHOTS = {"group": "snapshot.storage.k8s.io", "kind": "VolumeSnapshot"}

# Each case has the cluster's version, the target, its odd objects and the check's answer.
# fmt: off
CASES = {
    "removed-apis": [
        (OS, None, [o.cluster_version(Upgradeable=False)], "block not-upgradeable@4.21"),
        (OS, "4.20.9", [o.cluster_version(Upgradeable=False)], "not_applicable"),
        ("4.18.1", None, [], "unknown readiness@4.19"),
    ],
    "version-skew": [
        (K, None, [o.node("old", "1.30.9")], "block kubelet-behind@1.34"),
        (K, None, [o.node("old", "1.31.9")], "pass"),
        (K, "1.35", [o.node("old", "1.31.9")], "block kubelet-behind@1.35"),
        (K, "1.33.9", [o.node("old", "1.29.9")], "not_applicable"),
        (K, "1.37", [], "warn kubelets-on-the-way@1.37"),
        (K, None, [o.node("new", "1.35.0")], "block kubelet-ahead@1.34"),
        (K, None, [o.node("blank", "")], "unknown kubelet-version-unknown@1.34"),
        ("1.26.1", None, [o.node("old", "1.24.1")], "block kubelet-behind@1.27"),
        (K, None, [proxy("registry.example.com:5000/kube-proxy:v1.30.1@sha256:0a")], "warn kube-proxy-skew@1.34"),
        (K, None, [proxy("kube-proxy:v1.33.1-eksbuild.2")], "pass"),
        (OS, None, [o.node("old", "1.32.1")], "block kubelet-behind@4.21"),
        (OS, "4.23", [], "pass"),
        (OS, "4.22", [o.pool(paused=True)], "pass"),
        (OS, "4.23", [o.pool(paused=True)], "block kubelet-behind@4.23"),
        ("4.19.1", "4.21", [o.pool(paused=True)], "block kubelet-behind@4.21"),
        ("5.0.1", None, [], "pass"),
        ("5.0.1", None, [o.node("old", "1.35.1")], "unknown skew-unknown@5.1"),
    ],
    "nodes": [
        (K, None, [o.node(ready="Unknown")], "warn node-not-ready@1.34"),
        (K, None, [o.node(unschedulable=True)], "warn node-cordoned@1.34"),
        (K, "1.33.9", [o.node(ready=False, labels=MASTER)], "block control-plane-not-ready@1.33.9"),
        (OS, None, [o.node(ready=False, labels=MASTER)], "warn node-not-ready@4.21"),
        (K, None, [o.thing("v1", "Node", "new")], "unknown node-unreported@1.34"),
    ],
    "node-runtime": [
        ("1.32.1", None, [o.node(runtime="containerd://1.7.2")], "pass"),
        (K, "1.37", [o.node(runtime="containerd://1.7.2")], "warn containerd-1@1.34"),
        (K, "1.38", [o.node(runtime="containerd://1.7.2")], "block containerd-1-dropped@1.38"),
        (K, "1.38", [o.node(runtime="containerd://2.1.0")], "pass"),
        (K, "1.35", [IPVS], "warn ipvs@1.35"),
        ("1.30.1", "1.33", [o.pod(volumes=[{"gitRepo": {"repository": "x"}}])], "warn dead-volume@1.33"),
        (K, "1.36", [o.pod(volumes=[{"gitRepo": {"repository": "x"}}])], "warn dead-volume@1.36"),
        ("1.30.1", None, [o.thing("v1", "PersistentVolume", "data", spec={"rbd": {"pool": "a"}})], "warn dead-volume@1.31"),
        ("4.17.1", "4.19", [o.thing(o.CONFIG, "Node", "cluster", spec={"cgroupMode": "v1"})], "block cgroup-mode@4.19"),
        ("4.18.1", None, [o.node(labels={"node.openshift.io/os_id": "rhel"})], "block rhel-node@4.19"),
        ("4.17.1", None, [o.node(labels={"node.openshift.io/os_id": "rhel"})], "pass"),
    ],
    "disruption-budgets": [
        (K, None, [o.budget(desired=3)], "block budget-never-allows@1.34"),
        (K, None, [o.budget(healthy=2)], "warn budget-spent@1.34"),
        (K, None, [o.budget(expected=0, desired=1, healthy=0)], "pass"),
        (K, None, [o.budget(expected=0, desired=0, healthy=2)], "block budget-cannot-count@1.34"),
        (K, None, [o.budget(expected=0, healthy=0), o.pod(owner="", app="web")], "block budget-cannot-count@1.34"),
        (K, None, [o.budget(status=SYNC_FAILED)], "block budget-cannot-count@1.34"),
        (K, None, [stale(o.budget(status={"observedGeneration": 1}))], "unknown budget-stale@1.34"),
        (K, None, [stale(o.budget(expected=0, desired=0, healthy=0))], "unknown budget-stale@1.34"),
        (K, None, [o.budget(desired=3), o.pod(owner="DaemonSet", app="web")], "pass"),
        (K, None, [o.budget("all", selector={})], "block budgets-overlap@1.34"),
        (K, None, [o.budget("none", 0, 0, 0, selector=None)], "pass"),
        (K, None, [o.budget("db")], "pass"),
        (K, None, [o.budget() | {"status": None}], "unknown budget-stale@1.34"),
        (K, None, [o.budget("tier", selector={"matchLabels": {"tier": "a"}}), o.pod(app="web", tier="a")], "block budgets-overlap@1.34 budgets-overlap@1.34"),
        (OS, None, [o.budget(desired=3), o.node(labels=MASTER)], "not_applicable"),
    ],
    "webhooks": [
        (K, None, [QUIET[1], DOWN], "block webhook-stops-pods@1.34"),
        (K, None, [QUIET[1], DOWN, o.webhook(policy=None, resources=["pods/eviction"])], "block webhook-stops-pods@1.34"),
        (K, None, [QUIET[1], DOWN, o.webhook(apiGroups=["*"], resources=["*"], operations=["*"])], "block webhook-stops-pods@1.34"),
        (K, None, [QUIET[1], DOWN, o.webhook(resources=["secrets"])], "warn webhook-down@1.34"),
        (K, None, [QUIET[1], DOWN, o.webhook(resources=["pods/exec"], operations=["CONNECT"])], "warn webhook-down@1.34"),
        (K, None, [QUIET[1], DOWN, o.webhook(apiGroups=["example.com"], resources=["*"])], "warn webhook-down@1.34"),
        (K, None, [*QUIET, DOWN], "pass"),
        (K, None, [o.endpoints()], "pass"),
        (K, None, [QUIET[1], o.endpoints(port_name="metrics")], "block webhook-stops-pods@1.34"),
        (K, None, [QUIET[1], o.service(port=8443)], "block webhook-stops-pods@1.34"),
        (K, None, [o.webhook(service="gone")], "block webhook-stops-pods@1.34"),
        (K, None, [o.webhook(config={"service": {"namespace": "apps", "name": "x"}})], "unknown backend-unread@1.34"),
        (K, None, [o.webhook(config={"url": "https://example.com"}), o.service(type="ExternalName"), DOWN], "pass"),
        (K, None, [*QUIET, DOWN, o.crd(["v2", "v1"], **CONVERTED)], "warn conversion-down@1.34"),
        (K, None, [*QUIET, DOWN, o.crd(**CONVERTED)], "pass"),
    ],
    "api-services": [
        (K, None, [o.api_service(False)], "warn api-service-unavailable@1.34"),
        (K, None, [o.api_service(False, is_local=True)], "pass"),
    ],
    "stored-versions": [
        (K, None, [o.crd(stored=["v1alpha2", "v1"])], "warn stored-version@1.34"),
        (K, None, [o.crd(stored=["v1beta1", "v1"], group="example.com")], "pass"),
    ],
    "addon-apis": [
        (K, None, [o.crd(["v1alpha2", "v1"])], "warn addon-api@1.34"),
        (K, None, [o.crd(["v1alpha3"], group="networking.istio.io", kind="VirtualService")], "pass"),
        (K, None, [o.crd(["v1alpha2"], group="gateway.networking.k8s.io", kind="Gateway")], "warn addon-api@1.34"),
        (K, None, [o.crd(["v1beta1", "v1"], **SNAPSHOTS)], "warn addon-api@1.34"),
        (OS, None, [o.crd(["v1beta1", "v1"], **SNAPSHOTS)], "pass"),
    ],
    "support": [
        ("1.31.1", None, [], "warn support-ended@1.32"),
        ("1.32.1", None, [], "warn support-ending@1.33"),
        ("1.20.1", None, [], "warn support-ended@1.21"),
        ("1.37.1", None, [], "unknown support-unknown@1.38"),
        ("1.44.1", "1.44.2", [], "unknown support-unknown@1.44.2"),
        ("4.22.1", None, [], "unknown support-unknown@4.23"),
        ("4.22.1", "4.22.5", [], "pass"),
    ],
    "cluster-version": [
        (OS, None, [o.cluster_version(Upgradeable=False)], "block not-upgradeable@4.21"),
        (OS, "4.20.9", [o.cluster_version(offers=["4.20.9"], Upgradeable=False)], "pass"),
        (OS, "4.20.9", [o.cluster_version(offers=["4.20.9"], Failing=True)], "block failing@4.20.9"),
        (OS, None, [o.cluster_version() | {"status": {"availableUpdates": [{"version": "4.21.3"}]}}], "unknown cluster-version-unreported@4.21"),
        (OS, None, [o.cluster_version(Progressing=True)], "block update-unfinished@4.21"),
        (OS, None, [o.cluster_version(UpgradeableUpgradeInProgress=False)], "pass"),
        (OS, None, [o.cluster_version(RetrievedUpdates=False)], "warn no-update-list@4.21"),
        (OS, None, [o.cluster_version(offers=["4.20.9"])], "warn not-offered@4.21"),
        (OS, None, [o.cluster_version(offers=[], risky=["4.21.3"])], "warn not-recommended@4.21"),
        (OS, None, [o.cluster_version(risky=["4.21.3", "4.21.4"])], "pass"),
        (OS, "4.21.4", [o.cluster_version(risky=["4.21.4"])], "warn not-recommended@4.21.4"),
        (OS, "4.20.9", [o.cluster_version(offers=["4.20.9"], overrides=UNMANAGED)], "block override@4.20.9"),
        ("4.22.1", "4.22.9", [o.cluster_version("4.22.1", ["4.22.9"], overrides=UNMANAGED)], "pass"),
    ],
    "cluster-operators": [
        (OS, "4.20.9", [o.operator(Available=False)], "block operator-unavailable@4.20.9"),
        (OS, None, [o.operator(Degraded="Unknown")], "block operator-degraded@4.21"),
        (OS, None, [o.operator() | {"status": {"conditions": o.conditions(Available=True)}}], "block operator-degraded@4.21"),
        (OS, None, [o.operator() | {"status": None}], "block operator-unavailable@4.21"),
        (OS, None, [o.operator(Upgradeable=False)], "block operator-refuses@4.21"),
        (OS, "4.20.9", [o.operator(Upgradeable=False), credentials()], "pass"),
        (OS, None, [credentials("4.21.0")], "pass"),
        (OS, "4.22", [credentials("4.21.0")], "block manual-credentials@4.22"),
    ],
    "pools": [
        (OS, None, [o.pool(holding="Degraded")], "block pool-degraded@4.21"),
        (OS, None, [o.pool() | {"status": None}], "unknown pool-unreported@4.21"),
        (OS, None, [o.pool(paused=True)], "warn pool-paused@4.21"),
        (OS, None, [o.pool("empty", 0, 0, paused=True)], "pass"),
        (OS, None, [o.pool("master", paused=True)], "block required-pool-paused@4.21"),
        (OS, None, [o.pool(updated=1, unavailable=1, holding="Updating")], "warn pool-updating@4.21"),
        (OS, None, [o.pool(unavailable=1, holding="Updating")], "block pool-at-max-unavailable@4.21"),
        (OS, None, [o.pool(unavailable=1, maxUnavailable="49%")], "block pool-at-max-unavailable@4.21"),
        (OS, None, [o.pool(unavailable=1, maxUnavailable="50%")], "pass"),
        (OS, None, [health_check("Ready")], "warn health-check-on@4.21"),
        (OS, None, [health_check("Ready", {"cluster.x-k8s.io/paused": ""})], "pass"),
        (OS, None, [health_check("Terminating")], "pass"),
    ],
    "olm-operators": [
        (OS, None, [o.csv('"4.20"')], "block max-openshift-version@4.21"),
        (OS, None, [o.csv("4.21")], "pass"),
        (OS, "4.22", [o.csv('"4.21.0"')], "block max-openshift-version@4.22"),
        (OS, "4.20.9", [o.csv("4.20")], "pass"),
        ("4.9.1", None, [o.csv("4.10")], "pass"),
        ("4.22.20", "5.0", [o.csv("4.23")], "pass"),
        ("4.22.20", "1.37", [o.csv("4.23")], "block max-openshift-version@1.37"),
        ("4.22.20", "5.0", [o.csv("4.22")], "block max-openshift-version@5.0"),
        (OS, None, [o.csv('"4.21.3"')], "block bad-max-openshift-version@4.21"),
        (OS, None, [o.csv("4.21", "4.22")], "block bad-max-openshift-version@4.21"),
        (OS, None, [o.csv("4.20", labels={"olm.copiedFrom": "a"})], "pass"),
        (OS, None, [o.csv("4.20", reason="Copied")], "pass"),
        (OS, None, [o.csv(phase="Pending")], "warn csv-not-succeeded@4.21"),
        (OS, None, [FAILED_INSTALL], "warn subscription-failing@4.21"),
    ],
    "feature-set": [
        (OS, None, [o.feature_gate(featureSet="TechPreviewNoUpgrade")], "block feature-set@4.21"),
        (OS, "4.20.9", [o.feature_gate(featureSet="TechPreviewNoUpgrade")], "not_applicable"),
        ("4.20.0-okd-scos.1", None, [o.feature_gate(featureSet="OKD")], "pass"),
    ],
    "network-plugin": [
        ("4.16.1", None, [], "pass"),
        ("4.16.1", None, [o.network("")], "unknown network-plugin-unknown@4.17"),
        ("4.14.1", "4.18", [o.network("OpenShiftSDN")], "block openshift-sdn@4.17"),
        ("4.15.1", None, [o.network("OpenShiftSDN")], "not_applicable"),
        ("4.16.1", None, [o.network(migration={"networkType": "OVNKubernetes"})], "block network-migration@4.17"),
    ],
    "kubelet-config": [
        (OS, None, [config("maxPods: 200")], "pass"),
        (OS, None, [config("podPidLimit: 200")], "pass"),
        (OS, "4.22", [config("systemReserved: {memory: 1GB}")], "block kubelet-breaks@4.21"),
        (OS, "4.22", [config("reservedSystemCPUs: '0-1', enforceNodeAllocatable: [none]")], "block kubelet-breaks@4.22"),
        ("4.23.1", None, [config("maxPods: 200")], "unknown kubelet-rules-too-old@5.1"),
    ],
}
# fmt: on
TABLE = [
    pytest.param(name, *case, id=f"{name}-{number}")
    for name, cases in CASES.items()
    for number, case in enumerate(cases)
]


@pytest.mark.parametrize(("name", "version", "target", "objects", "expected"), TABLE)
def test_each_case_gives_its_answer(name, version, target, objects, expected):
    assert answer(preflight(version, o.changed(version, *objects), target), name) == expected


@pytest.mark.parametrize(
    ("version", "results"),
    [
        (OS, {"pass": 16, "not_applicable": 1}),
        # 1.34 removes APIs, and nothing here has watched for calls to them.
        (K, {"pass": 9, "unknown": 1, "not_applicable": 7}),
    ],
)
def test_a_healthy_cluster_passes_every_check_that_applies(version, results):
    found = preflight(version, o.healthy(version))
    assert Counter(each.result for each in found.checks) == results
    assert all(each.reason for each in found.checks)


def test_every_check_has_cases():
    assert list(CASES) == [check.name for check in CHECKS]


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.name)
def test_a_check_with_nothing_to_read_is_unknown_and_says_what_to_collect(check):
    version = "" if check.name == "support" else "4.16.1"
    each = next(it for it in preflight(version, []).checks if it.check is check)
    assert each.result == "unknown"
    advice = " ".join([each.reason, *(item.obstacle.message for item in each.items)])
    assert "`kubectl get --raw /api" in advice or "Ingest" in advice


@pytest.mark.parametrize(
    ("version", "labels", "words"),
    [
        ("v1.33.2", None, "Kubernetes 1.33 ends on 2026-06-28."),
        ("v1.33.2-eks-a5565ad", None, "EKS 1.33 ends on 2026-07-29, and extended support ends"),
        ("v1.33.2-gke.1240000", None, "GKE 1.33 ends on 2026-08-03."),
        ("v1.33.2", {"kubernetes.azure.com/cluster": "rg"}, "AKS 1.33 ends on 2026-07-31"),
    ],
)
def test_support_is_that_of_the_distribution(version, labels, words):
    found = preflight(version, [o.node(labels=labels)], today=date(2026, 1, 1))
    assert words in next(it.reason for it in found.checks if it.check.name == "support")


@pytest.mark.parametrize(("day", "expected"), [(29, "pass"), (30, "warn support-ending@1.34")])
def test_support_warns_from_90_days_ahead(day, expected):
    assert answer(preflight(K, [], today=date(2026, 3, day)), "support") == expected


def test_only_the_risks_that_apply_are_named():
    found = preflight(OS, [o.cluster_version(offers=[], risky=["4.21.2", "4.21.10"])])
    (message,) = (it.obstacle.message for it in found.items if it.obstacle.name == "version")
    assert message.startswith("4.21.10, the newest on offer, has risks that apply here. LinksDrop")
    assert "DisksFill" not in message


def test_the_clusters_feature_gate_decides_what_a_kubelet_config_may_use():
    tuned, gate = config("cpuCFSQuotaPeriod: 50ms"), "CustomCPUCFSQuotaPeriod"
    custom = o.feature_gate(featureSet="CustomNoUpgrade", customNoUpgrade={"enabled": [gate]})
    reported = o.feature_gate() | {
        "status": {"featureGates": [{"version": OS, "enabled": [{"name": gate}]}]}
    }
    found = (
        preflight(OS, o.changed(OS, tuned, it), "4.20.9")
        for it in (o.feature_gate(), custom, reported)
    )
    assert [answer(it, "kubelet-config") for it in found] == [
        "block kubelet-breaks@4.20.9",
        "pass",
        "pass",
    ]


def test_what_cant_be_seen_is_listed_for_its_hops_and_holds_no_verdict():
    def tasks(target):
        found = preflight(K, o.changed(K, o.budget("db")), target)
        assert {it.check.name for it in found.checks if it.result == "unknown"} <= {"removed-apis"}
        return {task.title: str(hop) for task, hop in tasks_for(found.facts, found.route)}

    assert {"cgroup v1": "1.35", "Overlapping budgets": "1.34"}.items() <= tasks("1.35").items()
    assert tasks("1.35")["Static pods that use Secrets or ConfigMaps"] == "1.34"
    assert "cgroup v1" not in tasks("1.34")
    assert tasks("1.33") == {}
    assert tasks("1.36")["kube-proxy's mode"] == "1.35"


@pytest.mark.parametrize(
    ("title", "hits", "misses"),
    [
        ("IP addresses", ["ip: 10.01.0.1", "010.0.0.0/8"], ["ubuntu:22.04", "10.0.100.0/24"]),
        ("Static pods", ["- secret:", '"configMapRef": {', "imagePullSecrets:"], ["--secret=a"]),
    ],
)
def test_a_search_by_hand_finds_only_what_it_should(tmp_path, title, hits, misses):
    for number, line in enumerate(hits + misses):
        (tmp_path / f"{number}.yaml").write_text(line)
    command = next(task.command for task in TASKS if task.title.startswith(title))
    command = re.sub(r"YOUR_MANIFESTS/|/etc/kubernetes/manifests/", ".", command)
    printed = subprocess.check_output(["/bin/sh", "-c", command], cwd=tmp_path, text=True)
    assert sorted(map(int, re.findall(r"(\d)\.yaml", printed))) == list(range(len(hits)))


def test_a_pass_says_what_it_saw_in_the_clusters_own_numbers_and_what_it_did_not():
    reasons = {it.check.name: it.reason for it in preflight(OS, [o.node(), *QUIET]).checks}
    assert reasons["version-skew"].endswith("run Kubernetes 1.33 (OpenShift 4.20).")
    assert "no conversion webhook was seen" in reasons["webhooks"]


def test_the_slices_of_another_namespace_show_nothing_about_a_service():
    elsewhere = o.endpoints()
    elsewhere["metadata"]["namespace"] = "shop"
    found = preflight(K, o.changed(K, QUIET[1], elsewhere))
    assert answer(found, "webhooks") == "unknown backend-unread@1.34"

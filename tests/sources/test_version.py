"""The `version` source, against a real API server with OpenShift's CRDs."""

import json
from datetime import timedelta

import pytest
import yaml
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.findings.models import Assessment
from collectors.sources import version
from tests.lab import proxy as faults
from tests.lab.crds import loose_crd
from tests.lab.kubernetes import CURRENT
from tests.lab.processes import wait_for
from tests.lab.programs import sample
from tests.lab.proxy import Proxy

OPERATOR_CRD = loose_crd("operator.openshift.io/v1", "KubeAPIServer", "Cluster")


def cluster_version(*entries, cluster_id="lab"):
    """The entries are (version, state, month), newest first."""
    history = [
        {"version": name, "state": state, "startedTime": f"2024-0{month}-01T00:00:00Z"}
        | {"completionTime": None, "image": "release", "verified": True}
        for name, state, month in entries
    ]
    status = {"availableUpdates": None, "observedGeneration": 1, "versionHash": "lab"}
    status |= {"desired": {"version": entries[0][0], "image": "release"}, "history": history}
    item = {"apiVersion": "config.openshift.io/v1", "kind": "ClusterVersion", "status": status}
    return item | {"metadata": {"name": "version"}, "spec": {"clusterID": cluster_id}}


@pytest.fixture
def openshift(kube):
    """Give the server a ClusterVersion with this history."""

    def write(*entries):
        item = cluster_version(*entries)
        patch = [{"op": "add", "path": "/status", "value": item.pop("status")}]
        kube.apply(item)
        headers = {"Content-Type": "application/json-patch+json"}
        kube.call("PATCH", f"{kube.path_of(item)}/status", patch, headers=headers)

    kube.apply(yaml.safe_load(sample("crds/clusterversions.yaml").read_text()))
    return write


@pytest.fixture
def polled(poll):
    def run(cluster):
        assert poll(cluster, "version").state == "ok"
        return Cluster.objects.get(pk=cluster.pk)

    return run


def test_openshifts_version_is_the_last_finished_and_its_upgrades_are_kept(
    kube, connect, openshift, polled
):
    def after(*entries):
        openshift(*entries)
        running, upgrades = polled(cluster).openshift_version, cluster.upgrades.order_by("at")
        return running, [(it.version, it.at.month) for it in upgrades]

    cluster = polled(connect(kube))
    assert (cluster.kubernetes_version, cluster.openshift_version) == (f"v{CURRENT}", "")
    installed, upgrade = ("4.11.2", "Completed", 1), [("OpenShift 4.12.9", 3)]
    assert after(installed) == ("4.11.2", [])
    assert after(("4.12.9", "Partial", 3), installed) == ("4.11.2", upgrade)
    assert after(("4.12.9", "Completed", 3), installed) == ("4.12.9", upgrade)


def test_replicas_that_answer_old_and_new_by_turns_are_one_upgrade(kube, connect, polled):
    with Proxy(kube) as proxy:
        cluster = connect(proxy)
        for name in ("v1.9.3", "v1.10.0", "v1.9.3", "v1.10.0"):
            with proxy.showing(faults.answer(200, json.dumps({"gitVersion": name})), on="version$"):
                polled(cluster)
    assert [upgrade.version for upgrade in cluster.upgrades.all()] == ["Kubernetes v1.10.0"]


def test_a_poll_stores_the_identity_and_ends_an_emulation(kube, connect, openshift, polled):
    openshift(("4.20.1", "Completed", 1))
    cluster = polled(connect(kube, emulated_version="1.33"))
    uid = kube.call("GET", "/api/v1/namespaces/kube-system")["metadata"]["uid"]
    assert (cluster.openshift_id, cluster.kube_system_uid) == ("lab", uid)
    assert (cluster.emulated_version, str(cluster.api_minor)) == ("", "1.34")


def test_only_a_change_calls_for_a_new_assessment(kube, connect, openshift, polled):
    def revision():
        return Assessment.objects.get(cluster=polled(cluster), subject="removals").revision

    history = [("4.20.2", "Completed", 2), ("4.20.1", "Completed", 1)]
    openshift(*history)
    cluster = connect(kube)
    first = revision()
    assert revision() == first
    openshift(("4.20.3", "Completed", 3), *history)
    assert revision() > first


def test_a_file_never_sets_a_live_clusters_version(kube, connect, polled):
    cluster = polled(connect(kube))
    foreign = cluster_version(("4.9.2", "Completed", 2), ("4.8.1", "Completed", 1))
    tally = version.store(cluster, [foreign], timezone.now() + timedelta(days=1))
    cluster.refresh_from_db()
    assert (cluster.openshift_version, cluster.openshift_id) == ("", "")
    assert (tally.skipped.total(), cluster.upgrades.count()) == (1, 0)


def test_a_poll_undoes_a_version_that_a_file_once_left(kube, connect, openshift, polled):
    spoiled = {"openshift_version": "4.9.2", "version_read_at": timezone.now() + timedelta(days=1)}
    assert polled(connect(kube, "plain", **spoiled)).openshift_version == ""
    openshift(("4.20.1", "Completed", 1))
    assert polled(connect(kube, **spoiled)).openshift_version == "4.20.1"


def test_a_snapshot_keeps_its_id_and_its_latest_captures_version(db):
    snapshot, now = Cluster.objects.create(name="case", access="snapshot"), timezone.now()
    version.store(snapshot, [cluster_version(("4.9.2", "Completed", 2))], now)
    earlier = cluster_version(("4.8.1", "Completed", 1), cluster_id="")
    version.store(snapshot, [earlier], now - timedelta(days=1))
    snapshot.refresh_from_db()
    assert (snapshot.openshift_version, snapshot.openshift_id) == ("4.9.2", "lab")


@pytest.mark.parametrize(
    ("release", "may_read_ttl", "silence", "gap"),
    [
        ("4.20.1", True, 120, None),
        ("4.20.1", True, 200, 20),
        ("4.21.0", True, 120, 90),
        ("4.21.0", False, 120, None),
    ],
)
def test_a_silence_is_a_gap_only_past_openshifts_event_ttl(
    kube, connect, openshift, polled, poll, release, may_read_ttl, silence, gap
):
    openshift((release, "Completed", 1))
    operator = {"apiVersion": "operator.openshift.io/v1", "kind": "KubeAPIServer"}
    operator |= {"metadata": {"name": "cluster"}, "spec": {"eventTTLMinutes": 30}}
    kube.apply(OPERATOR_CRD, operator)
    if not may_read_ttl:
        role = "/apis/rbac.authorization.k8s.io/v1/clusterroles/watchkeeper"
        rules = kube.call("GET", role)["rules"]
        kept = [rule for rule in rules if rule.get("resources") != ["kubeapiservers"]]
        kube.call("PATCH", role, {"rules": kept})
        path = kube.path_of(operator)
        wait_for(lambda: kube.request("GET", path, token=kube.reader_token).status == 403)
    cluster = polled(connect(kube))
    source = poll(cluster, "events")
    read_at = source.last_attempt - timedelta(minutes=silence)
    source.cursor["events/"]["read_at"] = read_at.isoformat()
    source.save()
    between_polls = poll(cluster, "events").last_attempt - source.last_attempt
    lengths = [it.end - it.start - between_polls for it in cluster.gaps.all()]
    assert lengths == ([timedelta(minutes=gap)] if gap else [])

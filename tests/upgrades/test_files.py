"""Public files give the answers in their READMEs, and signs in other data are used."""

from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import call_command

from collectors.objects.models import StoredObject
from collectors.samples import loading
from tests.events.fixtures import event
from tests.lab.programs import sample
from tests.upgrades import objects as o


def read(*names, version=None):
    flags = [f"--cluster-version={version}"] * bool(version)
    call_command("ingest", "--cluster=case", *flags, *map(sample, names), stdout=StringIO())


def names(check, result):
    return sorted({it["name"] for it in check["findings"] if it["result"] == result})


@pytest.mark.slow
def test_nothing_blocks_the_healthy_must_gather(checklist):
    read("openshift/must-gather-4.9.tar.xz", "openshift/must-gather-4.9-state.tar.xz")
    checks = checklist("case")["checks"]
    assert {name: it["result"] for name, it in checks.items() if it["result"] != "pass"} == {
        "webhooks": "unknown",  # It has no mutating webhooks, nor a list that says so.
        "support": "warn",
        "cluster-version": "warn",
        "olm-operators": "warn",
        "network-plugin": "not_applicable",
    }
    assert checks["webhooks"]["findings"] == []
    assert [it["kind"] for it in checks["olm-operators"]["findings"]] == [
        *["ClusterServiceVersion"] * 2,
        "Subscription",
    ]
    assert "10 budgets" in checks["disruption-budgets"]["reason"]
    assert "32 operators" in checks["cluster-operators"]["reason"]
    assert not StoredObject.objects.filter(body__regex='"(env|args|command|caBundle)"').exists()


def test_a_failing_cluster_is_blocked_even_for_a_patch(checklist):
    read("upgrades/clusterversion-failing.yaml")
    (finding,) = checklist("case", target="4.16.32")["checks"]["cluster-version"]["findings"]
    assert (finding["result"], finding["hop"]) == ("block", "1.29")
    assert finding["message"] == "Cluster operator monitoring is not available"


def test_conditional_updates_warn_only_where_they_are_not_recommended(checklist, admin_client):
    read("upgrades/clusterversion-conditional-updates.json")
    checks = {
        target: checklist("case", target=target)["checks"]["cluster-version"]
        for target in ("4.12.64", "4.12.63", "4.12.51", "4.13.50")
    }
    assert [it["result"] for it in checks.values()] == ["pass", "pass", "warn", "block"]
    offers = admin_client.get("/upgrades/clusters/case/?all=offers").context["offers"]
    assert (len(offers), sum(not it.is_recommended for it in offers)) == (92, 20)
    assert len(next(it.risks for it in offers if it.version == "4.12.51")) == 2


@pytest.mark.parametrize(
    ("file", "check", "result", "expected"),
    [
        (
            *("clusteroperators-degraded", "cluster-operators", "block"),
            "control-plane-machine-set etcd kube-apiserver kube-controller-manager kube-scheduler "
            "machine-config",
        ),
        (
            *("clusteroperators-not-upgradeable", "cluster-operators", "block"),
            "config-operator machine-config",
        ),
        ("pools-paused", "pools", "warn", "worker"),
        ("pools-drain-failed", "pools", "block", "worker"),
    ],
)
def test_clusters_in_trouble(checklist, file, check, result, expected):
    read(f"upgrades/{file}.yaml", version="4.14")
    found = checklist("case")["checks"][check]
    assert (found["result"], names(found, result)) == (result, expected.split())
    assert check != "pools" or len(found["findings"]) == 1


def test_a_cgroup_v1_event_counts_until_the_kubelet_starts_without_one(snapshot, checklist):
    def said(reason, minutes):
        about = {
            "involvedObject": {"kind": "Node", "name": "worker-0"},
            "source": {"component": "kubelet"},
        }
        return event(
            f"{reason}.{minutes}", first=began + timedelta(minutes=minutes), reason=reason, **about
        )

    def result(target):
        return checklist("east", target=target)["checks"]["node-runtime"]["result"]

    began = snapshot("east", "1.33.2").now() - timedelta(hours=3)
    snapshot("east", "1.33.2", said("Starting", 0), said("CgroupV1", 0))
    assert (result("1.34"), result("1.35")) == ("pass", "block")
    snapshot("east", "1.33.2", said("Starting", 60))
    assert result("1.35") == "pass"


def test_no_credentials_are_kept(snapshot):
    proxy = {"config.conf": "mode: ipvs\ntoken: hunter2", "kubeconfig.conf": "hunter2"}
    snapshot(
        *("east", "1.33.2", o.webhook(config={"url": "https://me:hunter2@example.com"})),
        o.thing("v1", "ConfigMap", "kube-system/kube-proxy", data=proxy),
        o.thing("v1", "ConfigMap", "kube-system/other", data=proxy),
        o.pod(volumes=[{"gitRepo": {"repository": "https://me:hunter2@example.com"}}]),
    )
    assert StoredObject.objects.filter(kind__in=["ConfigMap", "Pod"]).count() == 2
    assert not StoredObject.objects.filter(body__contains="hunter2").exists()


def test_the_sample_fleet_has_a_story(checklist):
    def blocked(name, **query):
        checks = checklist(f"sample-{name}", **query)["checks"]
        assert "unknown" not in {it["result"] for it in checks.values()}
        return [name for name, it in checks.items() if it["result"] == "block"]

    loading.load()
    assert blocked("prod-east") == [
        "removed-apis",
        "disruption-budgets",
        "webhooks",
        "cluster-operators",
        "kubelet-config",
    ]
    assert blocked("prod-west") == []
    assert blocked("hub") == ["olm-operators"]
    assert blocked("staging") == ["disruption-budgets"]
    assert blocked("staging", target="1.37") == ["version-skew", "disruption-budgets"]

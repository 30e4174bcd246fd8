"""Real files give the times, counts and findings that come with them."""

import json
from collections import Counter

import pytest

from collectors.clusters.models import Cluster
from collectors.files.ingest import ingest
from collectors.files.inputs import Input
from collectors.files.target import Target
from collectors.findings.models import Change
from tests.answers import summaries
from tests.lab.programs import sample

pytestmark = pytest.mark.django_db


def read_files(*paths):
    summary = ingest(Target("east"), [Input(path.name, path) for path in paths])
    return Cluster.objects.get(name="east"), summary


@pytest.mark.slow
def test_the_must_gather_is_well_and_a_second_reading_adds_nothing(changes, admin_client):
    archives = [sample(f"openshift/must-gather-4.9{it}.tar.xz") for it in ("", "-state")]
    cluster, _ = read_files(*archives)
    operators = changes("name", "what", "after", "time", lane="operators")
    assert (len(operators), len({name for name, *_ in operators})) == (127, 32)
    assert ("authentication", "Available", "True", "2021-09-14T14:31:47Z") in operators
    install = [it[1:] for it in changes("what", "after", "time") if it[0].startswith("Install")]
    assert install == [("Started", "2021-09-14T14:06:44Z"), ("Completed", "2021-09-14T14:33:39Z")]
    assert Counter(changes("kind", lane="containers")) == {("Pod",): 11}
    assert changes("name", lane="alerts") == [
        ("Watchdog",),
        ("AlertmanagerReceiversNotConfigured",),
    ]
    assert summaries("health")[cluster.pk].text == "Healthy"
    assert not cluster.findings.filter(subject="health").exists()
    assert "32 with no trouble" in admin_client.get("/timeline/?cluster=east").text

    stored = list(Change.objects.values())
    read_files(archives[1])
    assert list(Change.objects.values()) == stored


DEGRADED = "etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"
TROUBLE = {
    "clusterversion-failing.yaml": {("version-failing", "version")},
    "clusterversion-conditional-updates.json": set(),
    "clusteroperators-degraded.yaml": {
        ("operator-unavailable", "control-plane-machine-set"),
        *(("operator-degraded", name) for name in DEGRADED),
    },
    "clusteroperators-not-upgradeable.yaml": {("operator-degraded", "machine-config")},
    "pools-paused.yaml": set(),
    "pools-drain-failed.yaml": {("pool-degraded", "worker")},
}


@pytest.mark.parametrize(("name", "expected"), TROUBLE.items(), ids=TROUBLE)
def test_clusters_in_trouble_give_their_findings(name, expected):
    cluster, _ = read_files(sample(f"upgrades/{name}"))
    found = cluster.findings.filter(subject="health").values_list("check_name", "name")
    assert set(found) == expected
    assert summaries("health")[cluster.pk].text != "Healthy"  # No nodes were read.


def test_rules_are_read_however_they_are_indented_and_a_cut_file_is_named(tmp_path, changes):
    alert = {"labels": {"alertname": "Down"}, "state": "firing", "activeAt": "2026-03-01T12:00:00Z"}
    rule = {
        "lastEvaluation": "2026-03-01T13:00:00Z",
        "alerts": [alert, alert | {"state": "pending"}],
    }
    text = json.dumps({"status": "success", "data": {"groups": [{"rules": [rule]}]}}, indent=2)
    (whole := tmp_path / "rules.json").write_text(text, "utf-16")
    (cut := tmp_path / "cut.json").write_text(text[:-20])
    _, summary = read_files(whole, cut)
    assert changes("name", "time") == [("Down", "2026-03-01T12:00:00Z")]
    assert "cut.json" in summary.faults[0]

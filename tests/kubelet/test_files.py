import pytest
from django.core.management import call_command

from collectors.clusters.models import Cluster
from collectors.kubelet.assessing import assess
from collectors.samples import loading
from tests.kubelet.objects import as_text, config
from tests.lab.programs import sample

pytestmark = pytest.mark.django_db


def ingest(*arguments):
    call_command("ingest", "--cluster", "dump", *map(str, arguments))
    cluster = Cluster.objects.get(name="dump")
    return assess([cluster])[cluster]


@pytest.mark.slow
def test_the_sample_must_gather_has_two_pools_and_six_nodes():
    found = ingest(sample("openshift/must-gather-4.9.tar.xz"))
    assert {view.pool.name: len(view.nodes) for view in found.pools} == {"master": 3, "worker": 3}
    assert (str(found.release), found.lacks_configs) == ("1.22", False)


def test_an_older_dump_never_overwrites_a_newer_one(tmp_path):
    for day, max_pods in (2, 500), (1, -1):
        (tmp_path / "dump.yaml").write_text(as_text(config(f"maxPods: {max_pods}")))
        found = ingest("--at", f"2026-03-0{day}T00:00:00Z", tmp_path / "dump.yaml")
    assert found.scene.configs[0].chosen == {"maxPods": 500}


def test_a_dump_with_no_version_says_which_release_was_assumed():
    report = ingest(sample("kubeletconfigs/insights-live-misplaced-loglevel.json")).report
    assert [found.rule for found in report.findings] == ["misplaced-field"]
    assert [item.rule for item in report.not_checked] == ["no-pool", "release"]


def test_the_sample_fleet_has_one_cluster_in_trouble_and_a_healthy_twin():
    loading.load()
    rules = {
        cluster.name: {found.rule for found in assessment.report.findings}
        for cluster, assessment in assess(list(Cluster.objects.all())).items()
        if assessment.scene.configs
    }
    assert rules == {
        "sample-prod-east": {
            "hidden-config",
            "partial-eviction",
            "reserved-quantity",
            "unknown-field",
        },
        "sample-prod-west": set(),
    }

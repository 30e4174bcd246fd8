import pytest
from django.core.management import call_command

from collectors.clusters.models import Cluster
from collectors.kubelet.inventory import load_inventories, load_inventory
from collectors.samples import loading
from tests.kubelet.objects import API, as_text, config, pool
from tests.lab.programs import sample

pytestmark = pytest.mark.django_db


def ingest(*arguments):
    call_command("ingest", "--cluster", "dump", *map(str, arguments))
    cluster = Cluster.objects.get(name="dump")
    return load_inventory(cluster)


@pytest.mark.slow
def test_the_sample_must_gather_has_two_pools_and_six_nodes():
    found = ingest(sample("openshift/must-gather-4.9.tar.xz"))
    assert {state.pool.name: len(state.nodes) for state in found.pools} == {
        "master": 3,
        "worker": 3,
    }
    assert (str(found.release), found.lacks_configs) == ("1.22", False)


@pytest.mark.parametrize(("kind", "lacks"), [("KubeletConfigList", False), ("List", True)])
def test_an_empty_list_of_configs_shows_that_there_are_none(tmp_path, kind, lacks):
    (tmp_path / "dump.yaml").write_text(
        as_text(pool(), {"apiVersion": API, "kind": kind, "items": []})
    )
    assert ingest(tmp_path / "dump.yaml").lacks_configs is lacks


def test_an_older_dump_never_overwrites_a_newer_one(tmp_path):
    for day, max_pods in (2, 500), (1, -1):
        (tmp_path / "dump.yaml").write_text(as_text(config(f"maxPods: {max_pods}")))
        found = ingest("--at", f"2026-03-0{day}T00:00:00Z", tmp_path / "dump.yaml")
    assert found.layout.configs[0].chosen == {"maxPods": 500}


def test_a_dump_with_no_version_says_which_release_was_assumed():
    report = ingest(sample("kubeletconfigs/insights-live-misplaced-loglevel.json")).report
    assert [found.rule for found in report.findings] == ["misplaced-field"]
    assert [item.rule for item in report.not_checked] == ["no-pool", "release"]


def test_the_sample_fleet_has_one_cluster_in_trouble_and_a_healthy_twin():
    loading.load()
    rules = {
        inventory.cluster.name: {found.rule for found in inventory.report.findings}
        for inventory in load_inventories(list(Cluster.objects.all()))
        if inventory.layout.configs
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

"""Evidence in the forms that people share, alone and on top of what a cluster already has."""

from pathlib import Path

import pytest
from django.core.management import CommandError
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.removals.models import Fact, Watched
from tests.lab.programs import sample
from tests.removals.made import (
    APP,
    CRONJOBS,
    FLOWS,
    HOUR,
    NOW,
    PODS,
    audit_event,
    cluster_version,
    lines,
    request_count,
    slot,
    stamp,
)

CASES = Path(__file__).with_name("cases")


def test_an_api_that_only_openshift_removes_blocks(read, readiness):
    item = readiness(read(CASES / "snapshot-counts.json", at="2022-09-20T14:30:00Z"))
    finding = item["findings"]["volumesnapshots.v1beta1.snapshot.storage.k8s.io"]
    assert (item["verdict"], item["target_name"]) == ("blocked", "4.11")
    assert finding["by_user"] == {"system:serviceaccount:backup:snap-scheduler": 36}
    assert finding["replacement"] == "snapshot.storage.k8s.io/v1"


def test_gclouds_yaml_is_an_audit_log(read, readiness):
    item = readiness(read(CASES / "gke-audit-yaml.yaml", cluster_version="1.24"))
    assert (item["verdict"], item["target"]) == ("blocked", "1.25")
    assert item["findings"][str(CRONJOBS)]["by_user"] == {"system:serviceaccount:ci:deployer": 1}


def test_saved_metrics_need_a_date_and_count_once(read, readiness):
    with pytest.raises(CommandError, match="--at"):
        read(CASES / "saved-metrics.txt")
    for _ in range(2):
        cluster = read(CASES / "saved-metrics.txt", cluster_version="1.24", at="2023-05-02T12:00Z")
    item = readiness(cluster)
    assert (item["verdict"], item["findings"][str(CRONJOBS)]["unnamed_requests"]) == ("blocked", 41)
    assert not Watched.objects.exists()


def test_the_gauge_picked_from_metrics_is_a_call_of_unknown_age(read, readiness):
    [gauge] = [
        it
        for it in (CASES / "saved-metrics.txt").read_bytes().splitlines()
        if it.startswith(b"apiserver_requested")
    ]
    item = readiness(read(gauge, cluster_version="1.24", at=stamp(NOW)))
    assert (item["verdict"], f"calls to {CRONJOBS}" in item["why"]) == ("unknown", True)


def test_a_long_line_in_a_log_is_reported_and_the_rest_is_kept(read, readiness):
    huge = audit_event(responseObject={"data": "x" * (9 << 20)})
    cluster = read(
        lines([audit_event(), huge, audit_event(), audit_event()]), cluster_version="1.25"
    )
    assert readiness(cluster)["findings"][str(FLOWS)]["requests"] == 3
    assert "line 2" in cluster.printed


@pytest.mark.slow
def test_a_later_log_does_not_push_a_must_gather_out_of_the_window(read, readiness, admin_client):
    read(sample("openshift/must-gather-4.9.tar.xz"))
    ordinary = [audit_event(PODS, at=NOW - n * HOUR) for n in range(48)]
    item = readiness(read(lines([*ordinary, audit_event(user="system:apiserver")])), "4.13")
    assert (item["verdict"], item["findings"][str(FLOWS)]["requests"]) == ("unknown", 934 + 1)
    shown = admin_client.get(f"/removals/clusters/case/apis/{FLOWS}/").context
    assert (shown["requests"], len(shown["hours"]) <= 200) == (935, True)


def test_only_a_later_dump_ages_out_a_dumps_calls(read, readiness):
    def dump(at, slots):
        counts = [request_count(FLOWS, slots, at), request_count(PODS, {}, at)]
        return read(lines([cluster_version("4.12.9"), *counts]), at=stamp(at))

    later = NOW + 30 * 24 * HOUR
    dump(NOW, {0: slot({APP: 5})})
    log = lines(audit_event(PODS, at=later - n * HOUR) for n in range(24))
    assert readiness(read(log))["verdict"] == "blocked"
    assert readiness(dump(later, {}))["verdict"] == "ready"


def test_a_file_of_something_else_ages_out_no_call(read, readiness):
    read(lines([audit_event()]), cluster_version="4.12")
    cluster = read(lines([cluster_version("4.12.9")]), at=stamp(NOW + 30 * 24 * HOUR))
    assert readiness(cluster)["verdict"] == "blocked"


def test_a_file_does_not_lift_a_block_that_was_polled(live, read, readiness):
    Cluster.objects.update(openshift_version="4.12.9")
    polled_at = timezone.now() - HOUR / 60
    Fact.objects.create(cluster=live, name="not-upgradeable", value="Not yet", read_at=polled_at)
    log = lines([audit_event(PODS, at=timezone.now())])
    read(lines([cluster_version("4.12.9")]), log, cluster="live", at=stamp(timezone.now()))
    assert "Upgradeable=False: Not yet" in readiness(live)["why"]


def test_request_counts_prove_nothing_of_a_cluster_that_has_none(live, read, readiness):
    live.sources.filter(name="apirequestcounts").update(outcome="not_installed")
    now = timezone.now()
    with pytest.raises(CommandError, match="has no APIRequestCounts"):
        read(lines([request_count(PODS, {}, now)]), cluster="live", at=stamp(now))
    assert readiness(live)["verdict"] == "unknown"

"""Removal evidence through `ingest` and the upload page."""

import gzip
import io
import zipfile
from unittest.mock import Mock

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.db import OperationalError, transaction
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from collectors.clusters.models import Cluster
from collectors.removals.apis import Api
from collectors.removals.models import Callers, Request, Traffic, Watched
from collectors.removals.store import audit
from collectors.removals.store.request_counts import store_request_counts
from collectors.samples import loading
from dashboard.removals.queries import assessed
from tests.lab.programs import sample
from tests.removals.made import (
    APP,
    CRONJOBS,
    CVO,
    FLOWS,
    FLOWS_2,
    FLOWS_3,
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
from tests.removals.storing import store_audit_log
from tests.removals.test_audit_log import SHAPES

SA = "system:serviceaccount:"


@pytest.mark.slow
def test_the_must_gather_is_ready_for_4_10_and_never_for_4_13(read, readiness):
    cluster = read(sample("openshift/must-gather-4.9.tar.xz"))
    assert readiness(cluster, "4.10")["verdict"] == "ready"
    jump = readiness(cluster, "4.13")
    assert (jump["verdict"], jump["target"]) == ("unknown", "1.26")
    assert {api: it["requests"] for api, it in jump["findings"].items()} == {
        str(FLOWS): 934,
        "prioritylevelconfigurations.v1beta1.flowcontrol.apiserver.k8s.io": 519,
        "podsecuritypolicies.v1beta1.policy": 10,
        "poddisruptionbudgets.v1beta1.policy": 4,
        "cronjobs.v1beta1.batch": 3,
        "horizontalpodautoscalers.v2beta1.autoscaling": 3,
    }
    migrator = "openshift-kube-storage-version-migrator:kube-storage-version-migrator-sa"
    callers = jump["findings"][str(FLOWS)]["callers"]
    assert {it["user"]: (it["owner"], it["requests"]) for it in callers} == {
        "system:apiserver": ("harmless", 722),
        f"{SA}openshift-network-operator:default": ("platform", 70),
        CVO: ("platform", 52),
        f"{SA}openshift-oauth-apiserver:oauth-apiserver-sa": ("platform", 40),
        f"{SA}kube-system:generic-garbage-collector": ("harmless", 16),
        SA + migrator: ("platform", 15),
        "system:admin": ("harmless", 10),
        "system:kube-controller-manager": ("harmless", 9),
    }
    later = readiness(cluster, "1.27")["findings"]
    assert later["csistoragecapacities.v1beta1.storage.k8s.io"]["requests"] == 59


def test_a_log_with_no_annotations_is_matched_against_the_table(read, readiness):
    cluster = read(sample("audit/openshift-no-annotations.log"), cluster_version="4.12")
    findings = readiness(cluster, "1.37")["findings"]
    assert {api: (it["removed_in"], it["by_user"]) for api, it in findings.items()} == {
        str(FLOWS_2): ("1.29", {CVO: 4})
    }


def test_the_aks_record_names_metrics_server_and_leaves_its_bodies_behind(read, readiness):
    cluster = read(sample("audit/aks-record.json"), cluster_version="1.21")
    finding = readiness(cluster)["findings"]["subjectaccessreviews.v1beta1.authorization.k8s.io"]
    assert finding["removed_in"] == "1.22"
    assert finding["by_user"] == {f"{SA}kube-system:metrics-server": 1}
    assert "garbage-collector" not in str(list(Request.objects.values()))


def test_a_cluster_version_that_is_not_upgradeable_blocks(read, readiness):
    item = readiness(read(sample("openshift/clusterversion-not-upgradeable.json")))
    assert (item["verdict"], item["target"]) == ("blocked", "1.21")
    assert "UnsupportedConfigOverrides" in item["why"]


def test_a_gate_blocks_until_a_later_dump_acknowledges_it(read, readiness):
    key = "ack-4.19-admissionregistration-v1beta1-api-removals-in-4.20"

    def acks(value):
        metadata = {"namespace": "openshift-config", "name": "admin-acks"}
        return lines(
            [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": value}]
        )

    gates = sample("openshift/admin-gates-4.19.yaml")
    cluster = read(lines([cluster_version("4.19.3")]), gates, at=stamp(NOW))
    assert f'{{"data":{{"{key}":"true"}}}}' in readiness(cluster)["why"]
    read(acks({key: "true"}), at=stamp(NOW + HOUR))
    read(acks(None), at=stamp(NOW))
    assert readiness(cluster)["verdict"] == "unknown"


def test_a_gate_blocks_where_only_the_kubernetes_version_is_given(read, readiness):
    cluster = read(sample("openshift/admin-gates-4.19.yaml"), cluster_version="1.32")
    assert readiness(cluster)["verdict"] == "blocked"


def test_the_counts_of_one_api_say_nothing_of_the_others(read, readiness):
    one = request_count(FLOWS, {0: slot({"system:apiserver": 9})})
    cluster = read(lines([cluster_version("4.12.9"), one]), at=stamp(NOW))
    assert "only as a whole, recent list" in readiness(cluster)["why"]
    read(lines([request_count(PODS, {}) | {"status": None}]), at=stamp(NOW))
    assert readiness(cluster)["verdict"] == "unknown"
    read(lines([one, request_count(PODS, {})]), at=stamp(NOW))
    assert readiness(cluster)["verdict"] == "ready"


@pytest.mark.parametrize(("removed_in", "verdict"), [("1.32", "ready"), (None, "unknown")])
def test_from_4_18_counts_that_only_linger_prove_nothing(read, readiness, removed_in, verdict):
    apis = FLOWS_3, FLOWS_3._replace(resource="prioritylevelconfigurations")
    objects = [request_count(api, {}, removed_in=removed_in) for api in apis]
    cluster = read(lines([cluster_version("4.18.5"), *objects]), at=stamp(NOW))
    assert readiness(cluster)["verdict"] == verdict


def test_request_counts_need_a_date(read):
    with pytest.raises(CommandError, match="--at"):
        read(lines([request_count(FLOWS, {0: slot({APP: 1})})]))


def test_request_counts_outlive_their_day_and_an_older_dump_takes_nothing_away(read, readiness):
    tomorrow = NOW + 24 * HOUR
    for at, hour in [(NOW, slot({APP: 9}, 2)), (tomorrow, slot({APP: 5})), (NOW, slot({APP: 4}))]:
        dump = lines([request_count(FLOWS, {0: hour}, at)])
        cluster = read(dump, at=stamp(at), cluster_version="4.12")
    finding = readiness(cluster)["findings"][str(FLOWS)]
    assert (finding["by_user"], finding["unnamed_requests"]) == ({APP: 14}, 2)


def test_a_removal_that_only_the_counts_report_is_a_finding(read, readiness):
    api = Api("widgets", "v1", "example.com")
    dump = lines([request_count(api, {0: slot({APP: 1})}, removed_in="1.26")])
    assert readiness(read(dump, at=stamp(NOW), cluster_version="4.12"))["findings"][str(api)][
        "blocking"
    ]


@pytest.mark.parametrize("shape", SHAPES)
def test_ingest_recognises_every_export(read, readiness, shape):
    cluster = read(gzip.compress(SHAPES[shape]), cluster_version="1.25")
    assert readiness(cluster)["findings"][str(FLOWS)]["by_user"] == {APP: 2}


@pytest.mark.parametrize("hole", [4, 1_000_000])
@pytest.mark.parametrize("records", [1, 3])
def test_a_log_that_logrotate_truncated_is_read_past_its_nuls(read, readiness, hole, records):
    log = lines(audit_event(FLOWS, at=NOW - n * HOUR) for n in range(records))
    cluster = read(bytes(hole) + log, cluster_version="1.25")
    assert readiness(cluster)["findings"][str(FLOWS)]["by_user"] == {APP: records}
    assert not cluster.gaps.exists()


@pytest.mark.parametrize("batch", [1, 100])
def test_a_request_counts_once_across_stages_files_and_imports(read, readiness, monkeypatch, batch):
    monkeypatch.setattr(audit, "BATCH", batch)
    done = audit_event(user="kim", impersonatedUser={"username": APP})
    received = audit_event(user="kim", auditID=done["auditID"], stage="RequestReceived")
    for log in ([received], [done, received], [received]):
        cluster = read(lines(log), cluster_version="1.25")
    assert readiness(cluster)["findings"][str(FLOWS)]["by_user"] == {APP: 1}


def test_an_uploaded_must_gather_brings_its_audit_logs(admin_client, work, readiness):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as gather:
        for node in ("master-0", "master-1"):
            log = gzip.compress(lines([audit_event(), audit_event()])[:-20])
            gather.writestr(f"gather/image/audit_logs/kube-apiserver/{node}-audit.log.gz", log)
        gather.writestr("gather/image/audit_logs/kube-apiserver.audit_logs_listing", "a audit.log")
    upload = SimpleUploadedFile("gather.zip", archive.getvalue())
    admin_client.post("/upload/", {"cluster": "case", "files": [upload], "version": "4.12"})
    work()
    assert readiness(Cluster.objects.get())["findings"][str(FLOWS)]["by_user"] == {APP: 2}


def test_a_day_of_unfiltered_log_is_enough_and_a_filtered_one_is_not(read, readiness):
    def day(api):
        return lines(audit_event(api, "system:apiserver", NOW - n * HOUR) for n in range(22))

    assert readiness(read(day(FLOWS), cluster_version="1.25"))["verdict"] == "unknown"
    item = readiness(read(day(PODS)))
    assert (item["verdict"], item["coverage_hours"]) == ("ready", {"audit": 21})


def a_day_until(end):
    return [audit_event(PODS, at=end - n * HOUR) for n in range(22)]


@pytest.mark.parametrize(("api", "verdict"), [(PODS, "ready"), (FLOWS, "unknown")])
def test_a_broken_record_about_a_doomed_api_is_no_silence(read, readiness, api, verdict):
    broken = lines([audit_event(api)])[:-40] + b"\n"
    cluster = read(broken + lines(a_day_until(NOW)), cluster_version="1.25")
    assert readiness(cluster)["verdict"] == verdict


def test_a_log_whose_calls_could_not_be_stored_covers_nothing(live, readiness, monkeypatch):
    monkeypatch.setattr(audit, "BATCH", 1)
    monkeypatch.setattr(audit.bulk, "insert", Mock(side_effect=[OperationalError, None, None]))
    now = timezone.now()
    with pytest.raises(OperationalError):
        log(*a_day_until(now), audit_event(at=now))(live)
    assert readiness(live)["verdict"] == "unknown"


def test_a_damaged_log_beside_a_whole_one_clears_no_polled_cluster(live, read, readiness):
    day = lines(a_day_until(timezone.now()))
    assert readiness(read(day, cluster="live"))["verdict"] == "ready"
    item = readiness(read(day, gzip.compress(day)[:30], cluster="live"))
    assert (item["verdict"], "couldn't be read" in item["why"]) == ("unknown", True)


def test_records_from_the_future_are_skipped_and_cover_nothing(read, readiness):
    future = NOW.replace(year=9999)
    odd = [audit_event(api, at=future - n * HOUR) for n in range(30) for api in (PODS, FLOWS)]
    cluster = read(lines([audit_event(), audit_event(PODS), *odd]), cluster_version="1.25")
    item = readiness(cluster)
    assert (item["findings"][str(FLOWS)]["requests"], item["coverage_hours"]) == (1, {"audit": 0})
    assert "dated in the future" in cluster.printed


def test_a_gzip_file_that_is_cut_short_keeps_what_came_before(read, readiness):
    packed = gzip.compress(lines(audit_event() for _ in range(400)))
    cluster = read(packed[:-200], cluster_version="1.25")
    assert 300 < readiness(cluster)["findings"][str(FLOWS)]["requests"] < 400
    assert "cut short" in cluster.printed


def job(version):
    metadata = {"name": "report", "managedFields": [{"manager": "ci", "apiVersion": version}]}
    return lines([{"apiVersion": "batch/v1", "kind": "CronJob", "metadata": metadata}])


def test_a_later_dump_of_an_object_replaces_its_hints(read, readiness):
    cluster = read(job("batch/v1beta1"), at=stamp(NOW), cluster_version="1.24")
    finding = readiness(cluster)["findings"][str(CRONJOBS)]
    assert (finding["stored_objects"], finding["blocking"]) == (1, False)
    read(job("batch/v1"), at=stamp(NOW + HOUR))
    assert readiness(cluster)["findings"] == {}


def test_of_two_undated_dumps_of_an_object_the_last_read_stands(read, readiness):
    cluster = read(job("batch/v1beta1"), cluster_version="1.24")
    assert readiness(cluster)["findings"]
    assert readiness(read(job("batch/v1")))["findings"] == {}


def test_an_older_dump_of_an_object_brings_no_hints_back(read, readiness):
    read(job("batch/v1"), lines([audit_event()]), at=stamp(NOW + HOUR), cluster_version="1.24")
    assert readiness(read(job("batch/v1beta1"), at=stamp(NOW)))["findings"] == {}


def counts(at, slots):
    return lambda cluster: store_request_counts(cluster, [request_count(FLOWS, slots, at)], at)


def log(*events):
    return lambda cluster: store_audit_log(cluster, io.BytesIO(lines(events)))


EVENTS = [audit_event(at=NOW - n * HOUR / 2, userAgent=f"app/v1 ({n})") for n in range(6)]
INPUTS = [
    counts(NOW - HOUR, {0: slot({APP: 1}, 3), 5: slot({CVO: 2})}),
    counts(NOW, {0: slot({APP: 1}), 1: slot({APP: 4, CVO: 1}), 6: slot({CVO: 2})}),
    counts(NOW + 30 * HOUR, {0: slot({APP: 7})}),
    log(*EVENTS[:4], audit_event(PODS)),
    log(*EVENTS[2:], audit_event(PODS)),
]


def stored_after(inputs):
    with transaction.atomic():
        cluster = Cluster.objects.create(name="case", access="snapshot")
        for store in inputs:
            store(cluster)
        tables = [Traffic, Request, Callers, Watched]
        rows = [sorted(row[2:] for row in model.objects.values_list()) for model in tables]
        transaction.set_rollback(True)
    return rows


@settings(max_examples=15)
@given(
    st.lists(st.sampled_from(INPUTS), max_size=3).flatmap(lambda it: st.permutations(it + INPUTS))
)
def test_any_order_and_repetition_stores_the_same(db, inputs):
    assert stored_after(inputs) == stored_after(INPUTS)


@pytest.mark.slow
def test_the_sample_fleet_has_a_blocked_cluster_and_a_twin_whose_caller_went_quiet(db):
    loading.load()
    results = {row.cluster.name: row.readiness for row in assessed(Cluster.objects.all())}
    assert {name: result.verdict for name, result in results.items()} == {
        "sample-hub": "ready",
        "sample-prod-east": "blocked",
        "sample-prod-west": "ready",
        "sample-staging": "ready",
    }
    assert results["sample-prod-west"].in_use[0].callers[0].standing == "quiet"

import gzip
import io
import os
import pty
import subprocess
import sys
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from unittest import mock

import pytest
from django.core.management import CommandError

from collectors.clusters.models import Cluster
from collectors.files import limits
from collectors.files.ingest import ingest
from collectors.files.inputs import Input
from collectors.files.limits import Refused
from collectors.files.target import Target
from collectors.subjects import registry
from collectors.subjects.file_kinds import FileKind, Tally
from dashboard.removals.api import readiness_item
from dashboard.removals.queries import assessed
from tests.files.builders import as_json, as_lines, as_tar, as_yaml, event, listed, write
from tests.files.stored import stored
from tests.lab.product import Product
from tests.removals.made import FLOWS, NOW, PODS, request_count


def at(hour):
    return datetime(2024, 3, 5, hour, tzinfo=UTC)


def cluster_version(version):
    return {
        "apiVersion": "config.openshift.io/v1",
        "kind": "ClusterVersion",
        "metadata": {"name": "version"},
        "status": {"history": [{"state": "Completed", "version": version}]},
    }


def gather(hour, version, *events):
    stamp = f"2024-03-05 {hour}:00:00 +0000 UTC".encode()
    return as_tar(
        {"mg/all.yaml": as_yaml(cluster_version(version), *events), "mg/timestamp": stamp}
    )


def test_a_must_gather_is_dated_from_inside_its_own_folder(read, tmp_path, monkeypatch):
    files = {"all.json": as_json(event()), "timestamp": b"2024-03-05 19:00:00 +0000 UTC"}
    monkeypatch.chdir(write(tmp_path / "case", files))
    assert read(".").captured_at == at(19)


def test_the_summary_tells_what_was_stored_known_skipped_and_broken(read, tmp_path, monkeypatch):
    read(as_json(event("old")))
    secret = {"apiVersion": "v1", "kind": "Secret", "data": {"password": "aHVudGVyMg=="}}
    files = {
        "all.json": as_json(listed(event("old"), event("new"), event(""), secret)),
        "\x1b[2J.yaml": b"a: 1\nb: c: d",
        "notes.txt": b"hello",
    }
    monkeypatch.chdir(write(tmp_path / "case", files).parent)
    assert read("case", cluster_version="1.29").printed.splitlines() == [
        "case: a snapshot, Kubernetes 1.29",
        "Captured 2024-03-05 10:00:00 UTC (the newest time in the data).",
        "",
        "           Stored  Already there",
        "Event           1              1",
        "",
        "Skipped:",
        "  case/notes.txt: not Kubernetes objects (as from kubectl get -o json) or an audit log",
        "  1 object: Secrets are never stored",
        "  1 record: event has no name",
        "",
        "Couldn't be read:",
        r"  case/\x1b[2J.yaml, line 2: mapping values are not allowed in this context",
    ]


@pytest.mark.parametrize("version", ["v1", "v1beta1"])
def test_events_of_the_newer_api_are_the_same_events(read, version):
    renamed = {
        "involvedObject": "regarding",
        "message": "note",
        "firstTimestamp": "deprecatedFirstTimestamp",
        "lastTimestamp": "deprecatedLastTimestamp",
        "count": "deprecatedCount",
    }
    newer = {renamed.get(key, key): value for key, value in event(count=4).items()}
    newer["apiVersion"] = f"events.k8s.io/{version}"
    assert stored(read(as_json(newer))) == stored(read(as_json(event(count=4)), cluster="core"))


def test_an_older_must_gather_moves_nothing_back(read):
    read(gather(15, "4.13.2", event(last="2024-03-05T14:00:00Z", count=9)))
    cluster = read(gather(11, "4.12.7", event(count=3)), cluster_version="4.12")
    assert (cluster.openshift_version, cluster.kubernetes_version) == ("4.13.2", "1.26")
    assert (cluster.now(), cluster.events.get().count) == (at(15), 9)


@pytest.mark.parametrize(
    ("given", "versions"),
    [
        ("4.12", ("4.12.7", "1.25")),
        ("v1.25.4", ("4.12.7", "1.25.4")),
        ("4.14", ("4.14", "1.27")),
        ("1.30", ("", "1.30")),
    ],
)
def test_a_given_version_outranks_that_of_the_files(read, given, versions):
    cluster = read(gather(11, "4.12.7"), cluster_version=given)
    assert (cluster.openshift_version, cluster.kubernetes_version) == versions


def test_a_polled_cluster_takes_files_and_stays_in_the_present(read):
    Cluster.objects.create(name="case", kubernetes_version="v1.30.1")
    cluster = read(as_json(event()))
    assert (cluster.events.count(), cluster.is_snapshot, cluster.captured_at) == (1, False, None)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (b"LAST SEEN   TYPE\n5m          Normal\n", "table output.*-o json"),
        (as_json(listed(event(""))), "event has no name"),
        (b'{"kind": "Event",\n"apiVersion"}', "line 2: expected ':'"),
        (as_tar({}, "gz"), "not Kubernetes objects"),
        ("no-such-file.json", "no-such-file.json: No such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_nothing_usable_is_an_error_that_leaves_no_cluster(read, given, cause):
    with pytest.raises(CommandError, match=cause):
        read(given)
    assert not Cluster.objects.exists()


def test_a_refusal_stores_no_objects_and_keeps_a_cluster_that_was_there(read, monkeypatch):
    cluster = read(as_json(event("kept")))
    monkeypatch.setattr(limits, "MAX_FILES", 1)
    with pytest.raises(CommandError, match="over 1 files"):
        read(as_tar({"a": as_json(event("a")), "b": as_json(event("b"))}))
    assert [it.name for it in Cluster.objects.get(pk=cluster.pk).events.all()] == ["kept"]


@mock.patch("collectors.files.spool.BATCH", 500)
def test_two_subjects_get_the_same_short_batches_and_an_object_counts_once(read, monkeypatch):
    batches = []

    def store(cluster, batch, captured):
        batches.append(len(batch))
        return Tally(stored=len(batch))

    monkeypatch.setattr(registry, "file_kinds", [FileKind("", "Event", "", store) for _ in "ab"])
    assert "Event         700" in read(as_lines(*[event()] * 700)).printed
    assert batches == [500, 500, 200, 200]


@mock.patch("collectors.files.spool.BATCH", 500)
def test_a_cluster_deleted_meanwhile_gets_no_more_rows(db, tmp_path):
    write(tmp_path, {"dump": as_lines(*(event(f"e{number}") for number in range(700)))})
    target = Target("case")

    def delete(stage, *_):
        if stage == "Storing":
            target.cluster.retire()

    with pytest.raises(Refused, match="was deleted"):
        ingest(target, [Input.at(tmp_path / "dump")], progress=delete)
    assert target.cluster.events.count() == 500


def test_the_clusters_page_tells_of_files_that_could_not_be_read(read, admin_client):
    for _ in range(2):
        read(as_tar({"a": as_json(event()), "b.yaml": b"kind: b: c"}))
    assert admin_client.get("/clusters/case/").text.count("b.yaml, line 1") == 1


def test_another_tools_broken_file_is_no_loss(read):
    cluster = read(as_tar({"a": as_json(event()), "etcd_info/health.json": b'{"a": timed out'}))
    assert ("health.json, line 1" in cluster.printed, cluster.incomplete_reads.count()) == (True, 0)


@pytest.mark.parametrize("broken", [False, True])
def test_a_must_gather_that_was_read_in_part_is_never_ready(read, broken):
    folder = "mg/cluster-scoped-resources/apiserver.openshift.io/apirequestcounts"
    files = {
        "mg/timestamp": NOW.isoformat().encode(),
        f"{folder}/pods.v1.yaml": as_yaml(request_count(PODS, {})),
        f"{folder}/{FLOWS}.yaml": b"\0\0\0" if broken else as_yaml(request_count(FLOWS, {})),
    }
    read(as_tar(files), cluster_version="1.25")
    (row,) = assessed(Cluster.objects.all(), None)
    assert readiness_item(row).verdict == ("unknown" if broken else "ready")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_a_clear_error(read, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: io.FileIO("/dev/full", "w"))
    with pytest.raises(CommandError, match="can't be written: No space left"):
        read(as_json(event()))


def test_a_sample_takes_no_real_data(read):
    Cluster.objects.create(name="case", access=Cluster.Access.SNAPSHOT, is_sample=True)
    with pytest.raises(CommandError, match="is a sample"):
        read(as_json(event()))


@pytest.mark.slow
def test_the_command_reads_a_pipe_shows_progress_in_a_terminal_and_exits_by_outcome(tmp_path):
    product = Product(tmp_path)
    screen, terminal = pty.openpty()
    done = subprocess.run(
        [product.program, "ingest", "--cluster", "case", "-"],
        input=gzip.compress(as_json(event())),
        stdout=subprocess.PIPE,
        stderr=terminal,
        env={**product.environment, "TERM": "xterm"},
        check=True,
    )
    os.close(terminal)
    shown = b""
    with os.fdopen(screen, "rb", buffering=0) as file, suppress(OSError):
        while chunk := file.read(4096):
            shown += chunk
    assert b"Storing" in shown
    assert done.stdout.startswith(b"case: a new snapshot")
    assert "empty" in product.run("ingest", "--cluster", "case", "-", input="", code=1).stderr
    assert "Write the time" in product.run("ingest", "--cluster=a", "--at=noon", "-", code=2).stderr

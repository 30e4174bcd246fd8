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
from collectors.files.ingest import ingest
from collectors.files.inputs import Input
from collectors.files.limits import Refused
from collectors.files.target import Target
from collectors.subjects import registry
from collectors.subjects.file_kinds import FileKind, Tally
from tests.files.builders import (
    as_json,
    as_lines,
    as_tar,
    as_yaml,
    cluster_version,
    event,
    listed,
    write,
)
from tests.files.stored import stored
from tests.lab.product import Product


def at(hour):
    return datetime(2024, 3, 5, hour, tzinfo=UTC)


def gather(hour, version, *events):
    stamp = f"2024-03-05 {hour}:00:00 +0000 UTC".encode()
    return as_tar(
        {"mg/all.yaml": as_yaml(cluster_version(version), *events), "mg/timestamp": stamp}
    )


def test_a_must_gather_is_dated_from_inside_its_own_folder(read, tmp_path, monkeypatch):
    files = {"all.json": as_json(event()), "timestamp": b"2024-03-05 19:00:00 +0000 UTC"}
    monkeypatch.chdir(write(tmp_path / "case", files))
    assert read(".").captured_at == at(19)


def test_the_summary_leads_with_the_answers_and_ends_with_what_was_skipped(
    read, tmp_path, monkeypatch
):
    read(as_json(event("old")))
    secret = {"apiVersion": "v1", "kind": "Secret", "data": {"password": "aHVudGVyMg=="}}
    files = {
        "all.json": as_json(listed(event("old"), event("new"), event(""), secret)),
        "\x1b[2J.yaml": b"a: 1\nb: c: d",
        "notes.txt": b"hello",
        "table.txt": b"LAST SEEN   TYPE\n5m          Normal\n",
    }
    monkeypatch.chdir(write(tmp_path / "case", files).parent)
    head, *rest = read("case", cluster_version="1.29").printed.split("\n\n")
    assert head.splitlines()[:3] == [
        "case: a snapshot, Kubernetes 1.29",
        "Captured 2024-03-05 10:00:00 UTC (the newest time in the data).",
        "  Warnings, last hour: 2 warnings",
    ]
    assert "\n".join(rest).splitlines() == [
        "           Stored  Already there",
        "Event           1              1",
        "Couldn't be read:",
        r"  case/\x1b[2J.yaml, line 2: mapping values are not allowed in this context",
        "Skipped: 2 files and 2 objects (-v 2 lists them all)",
        "  case/table.txt: kubectl's table output, which leaves out most fields; "
        "save it with -o json",
        "  1 record: event has no name",
    ]
    in_full = read("case", verbosity=2).printed
    assert "case/notes.txt: not Kubernetes objects" in in_full
    assert "1 object: Secrets are never stored" in in_full


@pytest.mark.parametrize("is_new", [True, False])
def test_what_an_input_repeats_is_not_reported_as_already_there(read, is_new):
    if not is_new:
        read(as_json(event("earlier")))
    objects = [cluster_version("4.12.7"), event(count=2), event(count=3)]
    printed = read(as_tar({"a": as_yaml(*objects), "b": as_json(listed(*objects))})).printed
    rows = printed.split("\n\n")[1].splitlines()[1:]
    assert [row.split() for row in rows] == [["ClusterVersion", "1", "0"], ["Event", "1", "0"]]


def test_a_name_in_another_case_is_the_same_cluster(read):
    first = read(as_json(event("a")), cluster="Case-1")
    assert read(as_json(event("b")), cluster="case-1") == first
    assert (Cluster.objects.get().name, first.events.count()) == ("Case-1", 2)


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
    with subprocess.Popen(
        [product.program, "ingest", "--cluster", "case", "-"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=terminal,
        env={**product.environment, "TERM": "xterm"},
    ) as command:
        os.close(terminal)
        command.stdin.write(gzip.compress(as_json(event())))
        command.stdin.close()
        # A terminal holds only a few frames, so it is read while the command runs.
        shown = b""
        with os.fdopen(screen, "rb", buffering=0) as file, suppress(OSError):
            while chunk := file.read(4096):
                shown += chunk
        assert command.stdout.read().startswith(b"case: a new snapshot")
    assert (command.returncode, b"Storing" in shown) == (0, True)
    assert "empty" in product.run("ingest", "--cluster", "case", "-", input="", code=1).stderr
    assert "Write the time" in product.run("ingest", "--cluster=a", "--at=noon", "-", code=2).stderr

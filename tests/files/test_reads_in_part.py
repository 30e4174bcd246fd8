"""Damage and interruptions raise a doubt, which ends when the same data is read whole."""

import gzip
import multiprocessing
import os
import signal
from datetime import timedelta
from importlib import import_module
from io import StringIO

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.db import connections
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.clusters.trust import FILES, trust_in
from collectors.files import spool
from collectors.files.models import Upload
from collectors.files.storing import Storer
from collectors.findings.models import Assessment
from collectors.findings.validity import current
from collectors.subjects.upkeep import prune
from tests.files.builders import as_json, as_lines, as_tar, as_yaml, cluster_version, event, listed
from tests.removals.made import (
    APP,
    FLOWS,
    HOUR,
    NOW,
    PODS,
    audit_event,
    request_count,
    slot,
    stamp,
)

EVERY_SOURCE = {"events", "apirequestcounts", "policies", FILES}
COUNTS = "mg/cluster-scoped-resources/apiserver.openshift.io/apirequestcounts"
SHOP = "mg/namespaces/shop/core/events.yaml"
NODE = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "worker-0"}}


def events(count, at=NOW, prefix="e"):
    return [event(f"{prefix}{number}", stamp(at)) for number in range(count)]


def dated_count(api, slots, at):
    """Return an APIRequestCount whose managed fields say when it was written."""
    item = request_count(api, slots, at)
    item["metadata"]["managedFields"] = [{"time": stamp(at), "fieldsV1": {"f:status": {".": {}}}}]
    return item


def counts(at=NOW):
    quiet = [dated_count(PODS._replace(resource=f"kind{n}s"), {}, at) for n in range(8)]
    return [*quiet, dated_count(FLOWS, {0: slot({APP: 5})}, at)]


def gather(at=NOW, **replaced):
    files = {
        "mg/timestamp": at.isoformat().encode(),
        "mg/all.json": as_json(listed(cluster_version("4.12.7"), NODE)),
        SHOP: as_yaml(listed(*events(10, at, f"e{at:%H}-"))),
        **{f"{COUNTS}/{it['metadata']['name']}.yaml": as_yaml(it) for it in counts(at)},
    }
    return as_tar(files | replaced)


def log(start=NOW):
    return as_lines(*(audit_event(at=start + timedelta(seconds=n)) for n in range(300)))


def cut(data):
    return data[: len(data) * 2 // 3 // 512 * 512]


def doubted(name="case"):
    cluster = Cluster.objects.get(name=name)
    return {source for source in EVERY_SOURCE if not trust_in(cluster, [source]).is_complete}


def is_assessed():
    return Assessment.objects.exists() and not Assessment.objects.exclude(current()).exists()


def readiness_exit():
    try:
        call_command("readiness", "--cluster=case", stdout=StringIO())
    except SystemExit as stop:
        return stop.code
    except CommandError as error:
        return error.returncode
    return 0


DUMP, LOG, LATER = as_json(listed(*events(10))), log(), NOW + 5 * HOUR
MIXED = as_json(listed(NODE, *events(10)))
# Each case has the damaged input, the sources that it doubts, and the inputs that each end that.
DAMAGE = {
    "a dump of one kind, cut short": (
        cut(DUMP),
        {"events"},
        [DUMP, as_yaml(*events(10)), as_json(listed(*events(6, LATER, "later")))],
    ),
    "a dump that lacks only its last bytes": (DUMP[:-9], {"events"}, [DUMP]),
    "a dump of several kinds, cut short": (cut(MIXED), EVERY_SOURCE, [MIXED]),
    "a broken line": (
        as_lines(*events(9)) + b'{"kind": "Eve\n',
        {"events"},
        [as_lines(*events(10))],
    ),
    "one object's file in a must-gather": (
        gather(**{f"{COUNTS}/{FLOWS}.yaml": b"\0\0\0"}),
        {"apirequestcounts"},
        [gather(), gather(LATER), as_json(listed(*counts(LATER)))],
    ),
    "a list's file in a must-gather": (
        gather(**{SHOP: b"apiVersion: [v1"}),
        {"events"},
        [gather(), gather(LATER)],
    ),
    "an archive, cut short": (cut(gather()), EVERY_SOURCE, [gather(), gather(LATER)]),
    "an audit log, cut short": (gzip.compress(LOG)[:-300], {FILES}, [LOG]),
}
UNRELATED = [
    as_json(event("other", stamp(LATER))),
    as_json(NODE),
    as_json(listed(dated_count(PODS, {}, LATER))),
    log(NOW + timedelta(microseconds=1)),
    gather(NOW - 30 * HOUR),
]


@pytest.mark.parametrize("case", DAMAGE)
def test_damage_doubts_its_own_sources_until_the_same_data_is_read(read, case):
    damaged, sources, remedies = DAMAGE[case]
    read(damaged)
    assert (doubted(), is_assessed()) == (sources, True)
    for unrelated in UNRELATED:
        assert "Still read in part" in read(unrelated).printed
    assert read(damaged).incomplete_reads.count() == len(read(damaged, cluster="b").reads_in_part)
    assert doubted() == sources
    for number, remedy in enumerate(remedies):
        read(damaged, cluster=f"c{number}")
        read(remedy, cluster=f"c{number}")
        assert doubted(f"c{number}") == set(), number


def test_a_file_that_showed_nothing_is_known_again_by_its_first_bytes(read):
    whole = as_json(counts()[-1])
    read(DUMP, whole[:700])
    read(DUMP)
    assert doubted() == EVERY_SOURCE
    read(whole)
    assert doubted() == set()


def test_a_whole_copy_given_with_the_damaged_one_leaves_no_doubt(read):
    read(cut(DUMP), DUMP)
    assert doubted() == set()


def test_another_tools_broken_file_is_no_loss(read):
    cluster = read(gather(**{"mg/etcd_info/health.json": b'{"health": timed out'}))
    assert ("health.json, line 1" in cluster.printed, doubted()) == (True, set())


def test_pages_and_verdicts_follow_the_doubt(read, admin_client):
    quiet = {f"{COUNTS}/{FLOWS}.yaml": as_yaml(request_count(FLOWS, {}))}
    for _ in range(2):
        read(gather(**{f"{COUNTS}/{FLOWS}.yaml": b"\0\0\0"}))
    assert admin_client.get("/clusters/case/").text.count(f"{FLOWS}.yaml") == 1
    assert readiness_exit() == 4
    read(gather(**quiet))
    assert "Read in part" not in admin_client.get("/clusters/case/").text
    assert readiness_exit() == 0


@pytest.mark.parametrize(("days", "matters"), [(6, True), (8, False)])
def test_on_a_live_cluster_a_doubt_bears_only_on_files_and_lapses(read, days, matters):
    Cluster.objects.create(name="case")
    cluster = read(gzip.compress(log(timezone.now() - timedelta(days=days)))[:-300])

    def briefs(*sources):
        return [doubt.brief for doubt in trust_in(cluster, sources).doubts]

    assert "Read in part" not in briefs("events", "apirequestcounts")
    assert briefs(FILES) == ["Read in part"] * matters
    prune(cluster)
    assert cluster.incomplete_reads.exists() == matters


@pytest.mark.parametrize("remedy", ["the whole file", "a later must-gather"])
@pytest.mark.postgresql
def test_a_gap_that_the_released_version_stored_becomes_a_doubt_that_can_end(
    read, tmp_path, remedy
):
    cluster = read(as_lines(*events(3)))
    reason = "Some files couldn't be read, such as case/events.json, line 4: the file is cut short"
    cluster.gaps.create(source="files", start=NOW, end=NOW, reason=reason)
    migration = import_module("collectors.clusters.migrations.0002_trust_and_identity")
    migration.move_file_gaps(apps, None)
    read(UNRELATED[0])
    assert (doubted(), cluster.gaps.count()) == (EVERY_SOURCE, 0)
    (tmp_path / "events.json").write_bytes(DUMP)
    read(tmp_path / "events.json" if remedy == "the whole file" else gather(LATER))
    assert doubted() == set()


def run_until_signalled(function, signal_number):
    """Run the function in a process of its own, which gets the signal before its third batch."""

    def run():
        store_batch, spool.BATCH = Storer._store_batch, 3

        def store_or_die(storer, *batch):
            if storer.done >= 6:
                os.kill(os.getpid(), signal_number)
            store_batch(storer, *batch)

        Storer._store_batch = store_or_die
        function()

    connections.close_all()
    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    process.join()
    return process.exitcode


@pytest.mark.parametrize(("number", "code"), [(signal.SIGKILL, -9), (signal.SIGTERM, 1)])
def test_a_killed_ingest_is_never_ready_until_it_is_finished(transactional_db, read, number, code):
    read(as_json(cluster_version("4.12.7")))
    blocker_last = as_json(listed(*counts()))
    assert run_until_signalled(lambda: read(blocker_last), number) == code
    assert is_assessed() == (number == signal.SIGTERM)
    assert (doubted(), readiness_exit()) == ({"apirequestcounts"}, 4)
    read(as_json(listed(*counts()[:8])))
    assert readiness_exit() == 4
    read(blocker_last)
    assert (doubted(), readiness_exit()) == (set(), 3)


@pytest.mark.parametrize("content", [b"not a dump", None])
def test_a_refused_input_leaves_no_doubt(read, tmp_path, content):
    read(DUMP)
    with pytest.raises(CommandError):
        read(content or tmp_path / "absent.json")
    assert doubted() == set()


def test_a_new_snapshot_goes_if_ingest_is_asked_to_stop(transactional_db, read):
    run_until_signalled(lambda: read(DUMP), signal.SIGTERM)
    assert not Cluster.objects.exists()


def test_an_upload_whose_worker_dies_is_partial_until_another_finishes_it(
    transactional_db, admin_client, admin_user, work
):
    group = admin_user.groups.create(name="sre")
    files = [SimpleUploadedFile("events.json", DUMP)]
    admin_client.post("/upload/", {"files": files, "cluster": "case", "groups": [group.pk]})
    assert run_until_signalled(work, signal.SIGKILL) == -9
    cluster = Cluster.objects.get()
    assert (cluster.events.count(), doubted(), cluster.groups.get()) == (6, {"events"}, group)
    assert "events.json hasn&#x27;t finished" in admin_client.get("/clusters/case/").text
    Upload.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    work()
    assert (cluster.events.count(), doubted()) == (10, set())

"""An ingest that is stopped as it scans leaves a doubt, until that input is read."""

import gzip
from contextlib import suppress
from datetime import timedelta
from unittest.mock import Mock, patch

import pytest
from django.core.management import CommandError

from collectors.clusters.models import IncompleteRead
from collectors.files import spool
from collectors.files.ingest import ingest
from collectors.files.inputs import Input
from collectors.files.target import Target
from tests.files.builders import as_json, as_lines, as_tar, cluster_version, listed
from tests.files.test_reads_in_part import (
    DUMP,
    EVERY_SOURCE,
    LATER,
    LOG,
    NODE,
    counts,
    doubted,
    events,
    gather,
    log,
    readiness_exit,
)
from tests.removals.made import HOUR, NOW, audit_event


def test_an_ingest_that_is_stopped_as_it_scans_is_never_ready(read, tmp_path):
    def stop(*_):
        raise KeyboardInterrupt

    read(as_json(listed(cluster_version("4.12.7"), *counts()[:8])))
    before = readiness_exit()
    (file := tmp_path / "counts.json").write_bytes(as_json(listed(*counts())))
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            ingest(Target("case"), [Input.at(file)], progress=stop)
    assert (before, readiness_exit(), IncompleteRead.objects.count()) == (0, 4, 1)
    read(DUMP)
    assert doubted() == EVERY_SOURCE
    read(file)
    assert (doubted(), readiness_exit()) == (set(), 3)


SKIPPED = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}}


@pytest.fixture
def stopped_scan(read, tmp_path, monkeypatch):
    """A ready cluster, and a file with a blocker whose scan was stopped at its third kind."""

    def stop(_spool, _route, _origin, item):
        if item["kind"] == "APIRequestCount":
            raise KeyboardInterrupt

    version = cluster_version("4.12.7")
    read(as_json(listed(version, *counts()[:8])))
    (file := tmp_path / "counts.json").write_bytes(as_json(listed(SKIPPED, version, *counts())))
    with monkeypatch.context() as stopping:
        stopping.setattr(spool.ObjectSpool, "add", stop)
        for _ in range(2):
            with pytest.raises(KeyboardInterrupt):
                ingest(Target("case"), [Input.at(file)])
    return file


@pytest.mark.parametrize("content", [None, b"", as_json(listed(*counts()))[:150]])
def test_a_refused_retry_keeps_the_doubt_of_a_stopped_scan(stopped_scan, read, tmp_path, content):
    (retry := tmp_path / "elsewhere" / stopped_scan.name).parent.mkdir()
    if content is not None:
        retry.write_bytes(content)
    with pytest.raises(CommandError):
        read(retry)
    assert (readiness_exit(), IncompleteRead.objects.count()) == (4, 1)


@pytest.mark.parametrize("others", [[SKIPPED], counts()[:1]])
def test_a_namesake_that_lacks_a_kind_keeps_the_doubt_of_a_stopped_scan(stopped_scan, read, others):
    whole = stopped_scan.read_bytes()
    stopped_scan.write_bytes(as_json(listed(cluster_version("4.12.7"), *others)))
    read(stopped_scan)
    assert (readiness_exit(), IncompleteRead.objects.count()) == (4, 1)
    stopped_scan.write_bytes(whole)
    read(stopped_scan)
    assert (doubted(), readiness_exit()) == (set(), 3)


@pytest.mark.parametrize("form", ["in a folder", "gzipped"])
def test_the_file_in_another_form_ends_the_doubt_of_its_stopped_scan(stopped_scan, read, form):
    (folder := stopped_scan.parent / "case").mkdir()
    (packed := folder / "counts.json.gz").write_bytes(gzip.compress(stopped_scan.read_bytes()))
    read(packed if form == "gzipped" else folder)
    assert (doubted(), readiness_exit()) == (set(), 3)


def test_a_copy_that_is_cut_short_keeps_the_doubt_of_a_stopped_scan(stopped_scan, read):
    stopped_scan.write_bytes(stopped_scan.read_bytes()[:-200])
    with suppress(SystemExit):
        read(stopped_scan)
    assert IncompleteRead.objects.filter(reason__contains="hasn't finished").count() == 1


@pytest.fixture
def stop_after(read):
    """A ready cluster, and a way to stop a scan of some files after a number of objects."""
    read(as_json(listed(cluster_version("4.12.7"), *counts()[:8])))

    def run(objects, *files):
        add = Mock(side_effect=[*[None] * objects, KeyboardInterrupt])
        with patch.object(spool.ObjectSpool, "add", add), pytest.raises(KeyboardInterrupt):
            ingest(Target("case"), list(map(Input.at, files)))

    return run


def test_each_of_two_stopped_inputs_of_one_name_must_be_read_again(stop_after, read, tmp_path):
    east, west = (tmp_path / place / "dump.json" for place in ("east", "west"))
    for file, items in {east: counts()[:8], west: counts()}.items():
        file.parent.mkdir()
        file.write_bytes(as_json(listed(*items)))
    stop_after(2, east, west)
    read(east)
    assert readiness_exit() == 4
    read(west)
    assert (doubted(), readiness_exit()) == (set(), 3)


@pytest.mark.parametrize(("seen", "namesake"), [(12, 2), (79, 16)])
def test_a_much_smaller_namesake_keeps_the_doubt(stop_after, read, tmp_path, seen, namesake):
    many = counts()[:8] * 10
    (file := tmp_path / "counts.json").write_bytes(as_json(listed(*many)))
    stop_after(seen, file)
    file.write_bytes(as_json(listed(*many[:namesake])))
    read(file)
    assert readiness_exit() == 4


BASICS = as_json(listed(cluster_version("4.12.7"), NODE, *events(3, LATER)))
NO_COUNTS = {"mg/all.json": BASICS, "mg/namespaces/shop/core/events.yaml": DUMP}


@pytest.mark.parametrize(
    ("other", "is_enough"),
    [
        (as_json(listed(cluster_version("4.12.7"), NODE, *events(3, LATER), *counts()[:8])), False),
        (as_tar(NO_COUNTS), False),
        (gather(NOW - 30 * HOUR), False),
        (gather(LATER), True),
    ],
    ids=["a dump", "one without that kind", "an older one", "a later one"],
)
def test_only_a_must_gather_that_can_stand_in_for_the_input_ends_its_doubt(
    stop_after, read, tmp_path, other, is_enough
):
    (file := tmp_path / "counts.json").write_bytes(as_json(listed(*counts())))
    stop_after(2, file)
    read(other)
    assert doubted() == (set() if is_enough else EVERY_SOURCE)


def stop_at_log(path, number=1):
    add, left = spool.LogSpool.add, iter(range(number - 1, -1, -1))

    def add_or_stop(*arguments):
        if not next(left):
            raise KeyboardInterrupt
        return add(*arguments)

    with patch.object(spool.LogSpool, "add", add_or_stop), pytest.raises(KeyboardInterrupt):
        ingest(Target("case"), [Input.at(path)])


def test_another_servers_log_of_the_same_name_keeps_the_doubt(read, tmp_path):
    read(DUMP)
    (file := tmp_path / "audit.log").write_bytes(LOG)
    stop_at_log(file)
    file.write_bytes(log(NOW + timedelta(microseconds=1)))
    read(file)
    assert doubted() == EVERY_SOURCE
    file.write_bytes(LOG + log(NOW + HOUR))
    read(file)
    assert doubted() == set()


def test_many_logs_in_another_order_end_the_doubt(read, tmp_path):
    logs = [(f"{n}.log", as_lines(audit_event(at=NOW + timedelta(seconds=n)))) for n in range(110)]
    read(DUMP)
    (file := tmp_path / "logs.tar").write_bytes(as_tar(dict(logs)))
    stop_at_log(file, 105)
    file.write_bytes(as_tar(dict(reversed(logs))))
    read(file)
    assert doubted() == set()


@pytest.mark.parametrize(("stopped", "ends"), [("other", True), ("own", False)])
def test_a_stopped_input_that_proves_to_be_another_clusters_leaves_no_doubt(
    stop_after, read, tmp_path, stopped, ends
):
    def write(cluster_id):
        file.write_bytes(as_json(listed(cluster_version("4.12.7", cluster_id), *counts())))

    file = tmp_path / "dump.json"
    read(as_json(cluster_version("4.12.7", "own")))
    write(stopped)
    stop_after(2, file)
    write("other")
    with pytest.raises(CommandError, match="from another cluster"):
        read(file)
    assert readiness_exit() == (0 if ends else 4)

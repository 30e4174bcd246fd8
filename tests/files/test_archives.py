import gzip
import io
import os
import random
import tarfile
import zipfile
from datetime import UTC, datetime

import pytest

from collectors.files import limits
from collectors.files.limits import Refused
from tests.files.builders import as_json, as_lines, as_tar, as_yaml, as_zip, event, listed, write

MORNING = datetime(2024, 3, 5, 11, 0, 1, tzinfo=UTC)
NOON = datetime(2024, 3, 5, 12, 0, 2, tzinfo=UTC)
NEVER_PARSED = b"apiVersion: v1\nkind: [broken"
GATHER = {
    "case/mg/one/namespaces/shop/core/events.yaml": as_yaml(listed(event("one.a"))),
    "case/mg/one/namespaces/shop/core/secrets.yaml": NEVER_PARSED,
    "case/mg/one/namespaces/shop/core/configmaps.yaml": NEVER_PARSED,
    "case/mg/one/namespaces/shop/apps/deployments.yaml": NEVER_PARSED,
    "case/mg/one/namespaces/shop/pods/web/web.yaml": NEVER_PARSED,
    "case/mg/one/namespaces/shop/pods/web/app/app/logs/current.log": NEVER_PARSED,
    "case/mg/one/cluster-scoped-resources/apiextensions.k8s.io/crds/events.yaml": NEVER_PARSED,
    "case/mg/one/audit_logs/node-1.log.gz": gzip.compress(b"LOG 1\nLOG 2\n", mtime=0),
    "case/mg/two/namespaces/shop/core/events.yaml": as_yaml(listed(event("two.a"))),
    "case/mg/two/timestamp": b"2024-03-05 12:00:02.5 +0000 UTC m=+0.07\n2024-03-05 12:09:00 +0000",
    "case/mg/timestamp": b"2024-03-05 13:00:01.051395446 +0200 CEST m=+1.404430641\r\n",
}
PACKED = {
    "tar": as_tar,
    "tar.gz": lambda files: as_tar(files, "gz"),
    "tar.xz": lambda files: as_tar(files, "xz"),
    "tar.bz2": lambda files: as_tar(files, "bz2"),
    "zip": as_zip,
    "zip from windows": lambda files: as_zip({k.replace("/", "\\"): v for k, v in files.items()}),
    "tar in zip": lambda files: as_zip({"inner.tgz": as_tar(files, "gz")}),
    "zip in tar": lambda files: as_tar({"inner.zip": as_zip(files)}, "gz"),
}


@pytest.mark.parametrize("packed", [*PACKED, "folder"])
def test_a_must_gather_reads_the_same_however_it_is_packed(scan, tmp_path, packed):
    result = scan(PACKED[packed](GATHER) if packed in PACKED else write(tmp_path / "x", GATHER))
    assert result.captured == {"one.a": MORNING, "two.a": NOON}
    assert result.summary.problems == []
    assert result.log_lines == [b"LOG 1\n", b"LOG 2\n"]
    assert {why: files.count for why, files in result.summary.skipped_files.items()} == {
        "Secrets are never read": 1,
        "resources that aren't used": 3,
        "pods and their logs aren't used": 2,
    }


@pytest.mark.parametrize("packed", ["tar.gz", "zip"])
def test_an_archive_can_come_through_a_pipe(scan, packed):
    reading, writing = os.pipe()
    with os.fdopen(writing, "wb") as pipe:
        pipe.write(PACKED[packed](GATHER))
    with os.fdopen(reading):
        assert scan(reading).names == ["one.a", "two.a"]


def test_a_folder_of_ones_own_under_namespaces_is_read_by_content(scan):
    assert scan(as_tar({"namespaces/shop/monday/all.yaml": as_yaml(event())})).objects


def test_a_broken_file_is_named_with_its_line_and_the_rest_is_kept(scan):
    files = {"a.yaml": as_yaml(event("a")), "b.yaml": b"a: 1\nb: c: d", "c": as_json(event("c"))}
    result = scan(as_tar(files, "gz"), name="case.tgz")
    assert result.names == ["a", "c"]
    assert result.summary.problems == [
        "case.tgz/b.yaml, line 2: mapping values are not allowed in this context"
    ]


def noisy_events(count):
    chance = random.Random(1)
    return [event(f"e{n}", message=chance.randbytes(200).hex()) for n in range(count)]


@pytest.mark.parametrize("compression", ["", "gz", "xz"])
def test_a_download_cut_short_is_reported_and_its_start_is_kept(scan, compression):
    files = {f"{n}.json": as_json(item) for n, item in enumerate(noisy_events(200))}
    data = as_tar(files, compression)
    result = scan(data[: len(data) // 1024 * 512])
    assert 50 < len(result.objects) < 150
    assert "cut short" in result.summary.problems[-1]


def test_a_tar_that_ends_between_two_files_is_reported(scan):
    data = as_tar({"a": as_json(event()).ljust(1024), "b": as_json(event())})
    assert "cut short" in scan(data[:1536]).summary.problems[0]


def test_a_wrong_checksum_is_reported(scan):
    data = bytearray(as_tar({"a": as_json(event())}, "gz"))
    data[-6] ^= 1
    assert "CRC" in scan(bytes(data)).summary.problems[0]


def test_a_mangled_archive_is_reported_and_never_a_crash(scan):
    chance = random.Random(2)
    archives = [pack(GATHER) for pack in PACKED.values()]
    reported = 0
    for _ in range(400):
        data = bytearray(chance.choice(archives))
        for _ in range(3):
            data[chance.randrange(len(data))] = chance.randrange(256)
        reported += bool(scan(bytes(data)).summary.problems)
    assert reported > 200


def test_paths_and_links_in_an_archive_touch_nothing(scan, tmp_path):
    outside = write(tmp_path, {"private.json": as_json(event("private"))}) / "private.json"
    data = io.BytesIO(as_tar({str(tmp_path / "planted"): as_json(event("inside"))}))
    with tarfile.open(fileobj=data, mode="a") as archive:
        link = tarfile.TarInfo("link.json")
        link.type, link.linkname = tarfile.SYMTYPE, str(outside)
        archive.addfile(link)
    assert scan(data.getvalue()).names == ["inside"]
    assert not (tmp_path / "planted").exists()


def test_a_name_that_is_not_text_can_still_be_reported(scan):
    (problem,) = scan(as_tar({"caf\udce9.yaml": b"a: b: c"})).summary.problems
    assert problem.startswith("dump/caf?.yaml, line 1")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\x28\xb5\x2f\xfd....", "zstd isn't supported"),
        (as_zip({"a": b"x"}, zipfile.ZIP_BZIP2), "other than Deflate"),
        (as_zip(GATHER)[:900], "cut short"),
        (as_tar({"x" * 2 * limits.MIB: b""}, "gz"), "impossible size"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_archive_that_cannot_be_opened_says_why(scan, data, cause):
    assert cause in scan(data).summary.problems[0]


@pytest.mark.parametrize("packed", ["tar.gz", "zip"])
@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [("RATIO_GRACE", 0, "500 times its size"), ("MAX_EXPANDED", 10**6, "expands to over")],
)
def test_too_much_expansion_is_refused(scan, monkeypatch, packed, limit, value, message):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(Refused, match=message):
        scan(PACKED[packed]({"a.log": b"LOG " + bytes(8 * limits.MIB)}))


def test_what_will_be_refused_for_its_expansion_is_not_parsed_first():
    meter, passed = limits.Meter(read=1000), []
    with pytest.raises(Refused, match="500 times its size"):
        passed.extend(map(len, meter.expanding([bytes(100_000)] * 1000)))
    assert sum(passed) == 500_000


def test_too_many_files_are_refused(scan, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILES", 5)
    with pytest.raises(Refused, match="over 5 files"):
        scan(as_tar(GATHER))


def test_archives_nest_eight_layers_deep_and_no_more(scan):
    data = as_lines(event())
    for _ in range(8):
        data = gzip.compress(data)
    assert scan(data).objects
    with pytest.raises(Refused, match="over 8 layers"):
        scan(as_zip({"inner": data}))


def test_what_follows_the_end_of_a_tar_is_reported(scan):
    result = scan(b"".join(as_tar({"all": as_yaml(event(name))}) for name in ("one", "two")))
    assert result.names == ["one"]
    assert "more follows the archive's end" in result.losses[0]

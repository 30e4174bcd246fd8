"""A file can hold what no API server would accept, and every subject must stand it."""

import json
import zipfile
from collections import defaultdict
from datetime import UTC, datetime
from random import Random

import pytest

from collectors.samples.archive import write_archive
from collectors.samples.fleet import FLEET
from tests.files.builders import as_lines

NOW = datetime(2024, 3, 5, 14, tzinfo=UTC)
ODD = [
    *(None, True, -1, 2**70, 1e300, "", [], {}, [None], [[]], {"name": {}}),
    *("\0\ud800", "0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"),
    Random(0).randbytes(6000).hex(),  # too long for an index, even compressed
]


@pytest.fixture
def by_kind(tmp_path):
    found = defaultdict(list)
    for sample in FLEET:
        write_archive(sample, NOW, tmp_path / "sample.zip")
        with zipfile.ZipFile(tmp_path / "sample.zip") as archive:
            for name in archive.namelist():
                for line in archive.read(name).splitlines():
                    item = json.loads(line)
                    found[item["apiVersion"], item["kind"]].append(line)
    return found


def spoilt(line, chance):
    item = parent = json.loads(line)
    key = chance.choice([key for key in item if key not in ("apiVersion", "kind")])
    while parent[key] and isinstance(parent[key], dict | list) and chance.random() < 0.8:
        parent = parent[key]
        key = chance.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
    parent[key] = chance.choice(ODD)
    return item


@pytest.mark.slow
def test_a_wrong_value_anywhere_in_an_object_loses_no_file_and_breaks_no_page(
    by_kind, read, admin_client
):
    chance = Random(0)
    files = [
        as_lines(*(spoilt(chance.choice(lines), chance) for _ in range(150)))
        for lines in by_kind.values()
    ]
    cluster = read(*files, at=NOW.isoformat(), cluster_version="4.12")
    assert cluster.events.count() > 100
    for page in ("", "clusters/case/", "events/", "removals/", "policies/", "kubelet/"):
        assert admin_client.get(f"/{page}").status_code == 200

from contextlib import closing
from dataclasses import dataclass
from io import StringIO
from itertools import count

import pytest
from django.core.management import call_command

from collectors.clusters.models import Cluster
from collectors.files.inputs import Input
from collectors.files.losses import losses_from_damage
from collectors.files.models import Upload
from collectors.files.scan import Scan
from collectors.files.summary import Summary
from collectors.formats.decoding import parse_time, text_at
from collectors.subjects import registry
from collectors.subjects.file_kinds import ANY_KIND, FileKind, LogKind, ScannedLog, Tally


@dataclass
class Scanned:
    summary: Summary
    objects: list
    captured: dict
    losses: list
    log_lines: list

    @property
    def names(self):
        return [text_at(item, "metadata", "name") for item in self.objects]


def scan_lines(stream, keep):
    for line in stream:
        keep(line)
    return ScannedLog(lambda *_: Tally())


@pytest.fixture
def scan(tmp_path, monkeypatch):
    """Reads bytes or paths for a fixed set of kinds, and gives what would be stored."""
    kinds = [
        FileKind(
            "",
            "Event",
            "events",
            store=None,
            newest=lambda item: parse_time(item.get("lastTimestamp")),
            resembles=lambda item: "involvedObject" in item,
        ),
        FileKind("", "ConfigMap", "configmaps", store=None, namespaces={"openshift-config"}),
        FileKind("", "Secret", "secrets", store=None),
        FileKind("config.openshift.io", "ClusterVersion", "clusterversions", store=None),
        FileKind("constraints.gatekeeper.sh", ANY_KIND, ANY_KIND, store=None),
    ]
    log = LogKind("Log", lambda head: head.startswith(b"LOG "), scan_lines)
    monkeypatch.setattr(registry, "file_kinds", kinds)
    monkeypatch.setattr(registry, "log_kinds", [log])

    def run(*given, name="dump", at=None):
        inputs = []
        for number, source in enumerate(given):
            if isinstance(source, bytes):
                (tmp_path / f"input-{number}").write_bytes(source)
                source = tmp_path / f"input-{number}"
            inputs.append(Input(name, source))
        with closing(Scan(at)) as reading:
            reading.read(inputs)
            spool, captures = reading.objects, reading.captures
            lines = [line for log in reading.logs.entries for line in reading.logs.records(log)]
            found = [
                (item, capture)
                for route in spool.files
                for batch, capture in spool.batches(route, captures.__getitem__)
                for item in batch
            ]
        captured = {
            text_at(item, "metadata", "name"): capture and capture.time for item, capture in found
        }
        losses = [loss.reason for loss in losses_from_damage(reading)]
        return Scanned(reading.summary, [item for item, _ in found], captured, losses, lines)

    return run


@pytest.fixture(autouse=True)
def upload_dir(settings, tmp_path):
    settings.UPLOAD_DIR = tmp_path / "uploads"
    return settings.UPLOAD_DIR


@pytest.fixture
def work(db):
    """Do what beat and a worker would, until no upload waits."""

    def run():
        while waiting := Upload.to_enqueue():
            Upload.run_if_due(waiting[0])

    return run


@pytest.fixture
def read(db, tmp_path):
    """Runs `watchkeeper ingest` on bytes or paths, and gives the cluster, with what it printed."""
    numbers = count()

    def run(*given, cluster="case", **options):
        paths = []
        for source in given:
            if isinstance(source, bytes):
                paths.append(tmp_path / f"input-{next(numbers)}")
                paths[-1].write_bytes(source)
            else:
                paths.append(source)
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        output = StringIO()
        call_command("ingest", f"--cluster={cluster}", *flags, *paths, stdout=output)
        found = Cluster.objects.get(name__iexact=cluster)
        found.printed = output.getvalue()
        return found

    return run


@pytest.fixture
def api(admin_client):
    """Return the items of an API route."""
    return lambda route, **params: admin_client.get(f"/api/v1/{route}", params).json()["items"]

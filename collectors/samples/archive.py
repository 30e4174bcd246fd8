"""This writes a sample cluster as an archive, with each subject's files in it."""

import zipfile
from datetime import datetime, timedelta
from pathlib import Path

import msgspec

from collectors.formats.decoding import Object
from collectors.samples import events, kubelet, policies, removals
from collectors.samples.fleet import Generator, Sample, stamp


def _version(sample: Sample, now: datetime) -> dict[str, list[Object]]:
    if not sample.is_openshift:
        return {}
    installed = stamp(now - timedelta(days=90))
    history = [{"state": "Completed", "version": sample.version, "startedTime": installed}]
    cluster_version = {
        "apiVersion": "config.openshift.io/v1",
        "kind": "ClusterVersion",
        "metadata": {"name": "version"},
        "status": {"desired": {"version": sample.version}, "history": history},
    }
    return {"clusterversion.jsonl": [cluster_version]}


GENERATORS: list[Generator] = [
    _version,
    events.files_for,
    removals.files_for,
    kubelet.files_for,
    policies.files_for,
]


def write_archive(sample: Sample, now: datetime, path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for generate in GENERATORS:
            for name, objects in generate(sample, now).items():
                archive.writestr(name, msgspec.json.Encoder().encode_lines(objects))

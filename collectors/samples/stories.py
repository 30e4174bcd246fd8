"""Writes a sample cluster as an archive, with every subject's story in it."""

import zipfile
from datetime import datetime, timedelta
from pathlib import Path

import msgspec

from collectors.formats.decoding import Object
from collectors.samples import events, kubelet, policies, removals
from collectors.samples.fleet import Sample, Story, stamp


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


STORIES: list[Story] = [
    _version,
    events.story,
    removals.story,
    kubelet.story,
    policies.story,
]


def write_archive(sample: Sample, now: datetime, path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for story in STORIES:
            for name, objects in story(sample, now).items():
                archive.writestr(name, msgspec.json.Encoder().encode_lines(objects))

"""This writes a sample cluster as an archive, with each subject's files in it."""

import zipfile
from datetime import datetime
from pathlib import Path

import msgspec

from collectors.samples import events, kubelet, policies, removals, upgrades
from collectors.samples.fleet import Generator, Sample

GENERATORS: list[Generator] = [
    upgrades.files_for,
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

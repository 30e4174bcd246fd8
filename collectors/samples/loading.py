"""Adding the sample fleet, at once or through the worker, and removing it."""

import tempfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.files.ingest import ingest
from collectors.files.inputs import Input
from collectors.files.models import Upload
from collectors.files.target import Target
from collectors.samples.fleet import FLEET, Sample
from collectors.samples.stories import write_archive

ARCHIVE = "sample.zip"


def load() -> None:
    for sample, now in _missing():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, ARCHIVE)
            write_archive(sample, now, path)
            target = Target(sample.name, sample.version, is_sample=True, labels=sample.labels)
            ingest(target, [Input(ARCHIVE, path)], now)


def upload(user: Any) -> None:
    for sample, now in _missing():
        job = Upload(
            user=user,
            file_names=[ARCHIVE],
            cluster_name=sample.name,
            version=sample.version,
            captured_at=now,
            is_sample=True,
            labels=sample.labels,
        )
        job.folder.mkdir(mode=0o700, parents=True)
        write_archive(sample, now, job.path(0))
        job.save()


def remove(user: Any) -> None:
    Upload.objects.filter(is_sample=True).delete()
    for cluster in Cluster.objects.visible_to(user).filter(is_sample=True):
        cluster.retire()


def _missing() -> Iterator[tuple[Sample, datetime]]:
    """Those that are neither there nor on their way. Generated later, they would tell it twice."""
    now = timezone.now().replace(microsecond=0)
    taken = {
        *Cluster.objects.values_list("name", flat=True),
        *Upload.objects.filter(finished_at=None).values_list("cluster_name", flat=True),
    }
    return ((sample, now) for sample in FLEET if sample.name not in taken)

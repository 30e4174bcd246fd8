"""This adds the sample fleet, at once or through the worker, and removes it again."""

import tempfile
import uuid
from datetime import datetime
from pathlib import Path
from typing import Any

from django.db import transaction
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.files.ingest import ingest
from collectors.files.inputs import Input
from collectors.files.models import Upload
from collectors.files.target import Target
from collectors.samples.archive import write_archive
from collectors.samples.fleet import FLEET, Sample

ARCHIVE = "sample.zip"


def load() -> None:
    now = _now()
    for sample in filter(_is_missing, FLEET):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, ARCHIVE)
            write_archive(sample, now, path)
            target = Target(sample.name, sample.version, is_sample=True, labels=sample.labels)
            ingest(target, [Input(ARCHIVE, path)], now)


def upload(user: Any) -> None:
    Upload.objects.filter(is_sample=True).exclude(finished_at=None).delete()
    now = _now()
    for sample in filter(_is_missing, FLEET):
        _upload_once(sample, user, now)


def remove(user: Any) -> None:
    Upload.objects.filter(is_sample=True).delete()
    for cluster in Cluster.objects.visible_to(user).filter(is_sample=True):
        cluster.retire()


@transaction.atomic
def _upload_once(sample: Sample, user: Any, now: datetime) -> None:
    """Each sample's upload has a fixed, unique key, so of two clicks at once only one adds it."""
    job, is_new = Upload.objects.get_or_create(
        key=uuid.uuid5(uuid.NAMESPACE_OID, sample.name),
        defaults={
            "user": user,
            "file_names": [ARCHIVE],
            "cluster_name": sample.name,
            "version": sample.version,
            "captured_at": now,
            "is_sample": True,
            "labels": sample.labels,
        },
    )
    if is_new:
        job.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_archive(sample, now, job.path(0))


def _is_missing(sample: Sample) -> bool:
    """A sample that was generated a second time would hold each of its events twice."""
    is_waiting = Upload.objects.filter(finished_at=None, cluster_name__iexact=sample.name).exists()
    return not is_waiting and not Target(sample.name).find()


def _now() -> datetime:
    return timezone.now().replace(microsecond=0)

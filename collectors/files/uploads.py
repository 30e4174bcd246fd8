"""The worker reads each upload, records the result, and deletes the files."""

import logging
import shutil
import time
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import OperationalError
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.clusters.names import stored_name
from collectors.files.ingest import Progress, ingest
from collectors.files.inputs import Input
from collectors.files.limits import Refused
from collectors.files.models import Upload
from collectors.files.target import Target
from collectors.jobs.job import LeaseLost
from collectors.storage.deleting import delete_batch

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
KEEP_REPORTS = timedelta(days=7)
NAME_UNAVAILABLE = "That name isn't available. Choose another."
_REPORTED = (
    "capture",
    "rows",
    "faults",
    "warnings",
    "earlier_doubts",
    "skip_totals",
    "notable_skips",
    "skips",
)


def may_upload_to(name: str, user: object) -> bool:
    name = stored_name(name)
    visible = Cluster.objects.visible_to(user).filter(name=name).exists()
    return visible or not Cluster.objects.filter(name=name).exists()


def read_upload(upload: Upload) -> None:
    """If the worker or the database stops meanwhile, the lease runs out and this starts again."""
    upload.save_held(attempts=upload.attempts + 1)
    try:
        result = _read(upload)
    except Refused as refused:
        result = {"refusal": refused.lines}
    except (LeaseLost, OperationalError):
        raise
    except Exception:
        log.exception("%s: failed", upload)
        result = {"refusal": ["Watchkeeper failed to read this. The worker's log has the cause."]}
    upload.finish(finished_at=timezone.now(), **result)
    shutil.rmtree(upload.folder, ignore_errors=True)


def _read(upload: Upload) -> dict[str, Any]:
    if upload.attempts > MAX_ATTEMPTS:
        raise Refused(f"Reading this was interrupted {MAX_ATTEMPTS} times. See the worker's log.")
    if not may_upload_to(upload.cluster_name, upload.user):
        raise Refused(NAME_UNAVAILABLE)
    if not upload.folder.is_dir():
        raise Refused(
            "The worker can't see the files. It must share WATCHKEEPER_UPLOADS with serve."
        )
    target = Target(
        upload.cluster_name, upload.version, upload.is_sample, upload.labels, upload.group_ids
    )
    inputs = [Input(name, upload.path(number)) for number, name in enumerate(upload.file_names)]
    summary = ingest(target, inputs, upload.captured_at, _progress_recorder(upload))
    report = {part: getattr(summary, part) for part in _REPORTED}
    return {"cluster": target.cluster, "report": report}


def _progress_recorder(upload: Upload) -> Progress:
    last = 0.0

    def record(stage: str, done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > 0.5:
            upload.save_held(stage=stage, percent=100 * done // max(total, done, 1))
            last = time.monotonic()

    return record


def sweep() -> Iterator[None]:
    """Delete old reports, and the files that a crash or a deleted user left behind."""
    while delete_batch(Upload.objects.filter(finished_at__lt=timezone.now() - KEEP_REPORTS)):
        yield
    waiting = {upload.folder for upload in Upload.objects.filter(finished_at=None)}
    for folder in set(settings.UPLOAD_DIR.glob("[0-9a-f]" * 32)) - waiting:
        # A folder is filled before its row is written.
        if folder.exists() and time.time() - folder.stat().st_mtime > 3600:
            shutil.rmtree(folder, ignore_errors=True)

"""This reads files into a cluster: it scans them, stores what they hold, and assesses it."""

from collections.abc import Callable, Sequence
from contextlib import closing
from datetime import datetime, timedelta
from functools import partial

from django.conf import settings
from django.db import OperationalError
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.files.identity import OtherCluster
from collectors.files.inputs import Input
from collectors.files.limits import Refused
from collectors.files.scan import Scan
from collectors.files.stopped_scans import ScanInProgress
from collectors.files.storing import Storer
from collectors.files.summary import Summary
from collectors.files.target import Target
from collectors.findings.assessing import assess_cluster
from collectors.formats.formatting import counted
from collectors.jobs.job import LeaseLost
from collectors.subjects.file_kinds import UNDATED

# This is told the stage ("Reading" bytes, then "Storing" objects), how much is done and of how
# much. The total is 0 for a pipe.
Progress = Callable[[str, int, int], None]


def ingest(
    target: Target,
    inputs: Sequence[Input],
    at: datetime | None = None,
    progress: Progress = lambda *_: None,
) -> Summary:
    """Raise `Refused` if the input can't be used. A failure leaves no new cluster behind."""
    existing = target.check()
    cutoff = _retention_cutoff(existing)
    scan = Scan(at, settings.DATA_DIR, cutoff)
    doubt = ScanInProgress(existing, [each.name for each in inputs])
    scan.on_more_seen = doubt.mark
    try:
        _scan_and_store(scan, inputs, target, doubt, progress)
    except (LeaseLost, OperationalError):
        raise  # The read stays marked as unfinished, for another worker or run to finish.
    except BaseException as error:
        target.remove_if_new()
        if isinstance(error, OtherCluster):
            doubt.disown(scan)
        if isinstance(error, Refused):
            doubt.cancel()
        if cluster := target.find():
            assess_cluster(cluster)
        raise
    assess_cluster(target.cluster)
    _warn_of_retention(scan, target.cluster, cutoff)
    return scan.summary


def _scan_and_store(
    scan: Scan, inputs: Sequence[Input], target: Target, doubt: ScanInProgress, progress: Progress
) -> None:
    try:
        with closing(scan):
            total = sum(file.size for each in inputs for file in each.files)
            scan.read(inputs, lambda done: progress("Reading", done, total))
            Storer(scan, target, partial(progress, "Storing")).store(doubt)
    except OSError as error:  # Errors in reading the input are in the summary.
        raise Refused(f"{settings.DATA_DIR} can't be written: {error.strerror}.") from None


def _retention_cutoff(cluster: Cluster | None) -> datetime:
    if cluster is None or cluster.is_snapshot:
        return UNDATED
    return timezone.now() - timedelta(days=cluster.retention_days)


def _warn_of_retention(scan: Scan, cluster: Cluster, cutoff: datetime) -> None:
    too_old = [counted(count, kind.lower()) for kind, count in scan.expired.items()]
    if not too_old and (scan.summary.captured_at or cutoff) < cutoff:
        too_old = ["the history in these files"]
    scan.summary.warnings += [
        f"Retention will soon delete {what}: {cluster.name} keeps nothing older than "
        f"{counted(cluster.retention_days, 'day')}. Raise that, or read the files into a snapshot."
        for what in too_old
    ]

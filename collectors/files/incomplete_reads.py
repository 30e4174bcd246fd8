"""This marks a cluster as "Read in part", and clears the mark once a later read makes up for it.

The marks are `IncompleteRead` rows, which make the answers that rest on those files partial.
"""

from collections.abc import Iterable
from datetime import datetime

import msgspec
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from collectors.clusters.models import Cluster, IncompleteRead
from collectors.files.losses import (
    Loss,
    loss_before_scan,
    losses_from_damage,
    losses_if_interrupted,
)
from collectors.files.remedies import Remedy
from collectors.files.scan import Scan
from collectors.findings.validity import mark_outdated
from collectors.storage.deleting import delete_batch
from collectors.subjects.file_kinds import UNDATED


@transaction.atomic
def begin_scan(cluster: Cluster, input_names: Iterable[str]) -> None:
    """Put the cluster in doubt until `end_scan`, in case the process is stopped as it scans."""
    end_scan(cluster, names := set(input_names))
    for loss in map(loss_before_scan, sorted(names)):
        remedy = msgspec.to_builtins(loss.remedy)
        cluster.incomplete_reads.create(reason=loss.reason, remedy=remedy, until=_lapse_time(loss))


@transaction.atomic
def end_scan(cluster: Cluster, input_names: Iterable[str]) -> None:
    """End the doubt of this scan, and of any earlier one of the same inputs that was stopped.

    The cluster's assessments become outdated, so they will also show any doubt that the caller
    adds in the same transaction.
    """
    mark_outdated([cluster])
    losses = map(loss_before_scan, input_names)
    marks = [(loss.reason, msgspec.to_builtins(loss.remedy)) for loss in losses]
    rows = cluster.incomplete_reads.all()
    rows.filter(pk__in=[row.pk for row in rows if (row.reason, row.remedy) in marks]).delete()


class ReadInProgress:
    """Create this in the transaction of the first write, and call `finish` in that of the last."""

    def __init__(self, cluster: Cluster, scan: Scan) -> None:
        self.cluster, self.scan = cluster, scan
        end_scan(cluster, scan.input_names)
        self._earlier = list(cluster.incomplete_reads.order_by("pk"))
        self.damage_ids = list(map(self._record, losses_from_damage(scan)))
        self.unfinished_ids = list(map(self._record, losses_if_interrupted(scan)))

    def finish(self) -> None:
        """End this read's own doubt, and each earlier one that the read has made up for."""
        rows = self.cluster.incomplete_reads.exclude(pk__in=self.damage_ids)
        ended = [row.pk for row in rows if row.pk in self.unfinished_ids or self._remedies(row)]
        rows.filter(pk__in=ended).delete()
        mark_outdated([self.cluster])
        standing = rows.all() if self.cluster.is_snapshot else rows.filter(until__gt=timezone.now())
        self.scan.summary.earlier_doubts = [row.reason for row in standing.order_by("pk")]

    def _remedies(self, row: IncompleteRead) -> bool:
        return msgspec.convert(row.remedy, Remedy).is_met_by(self.scan.files, self.scan.captures)

    def _record(self, loss: Loss) -> int:
        """A loss that is met again keeps its one row, even if the file now has another name."""
        remedy = msgspec.to_builtins(loss.remedy)
        row = next((row for row in self._earlier if row.remedy == remedy), None)
        if row:
            self._earlier.remove(row)
        else:
            row = IncompleteRead(cluster=self.cluster, remedy=remedy, until=_lapse_time(loss))
        row.reason, row.sources = loss.reason, loss.sources
        row.save()
        return row.pk


def _lapse_time(loss: Loss) -> datetime:
    """No answer about a live cluster looks further back than `LOOK_BACK`."""
    captured = max(loss.remedy.captured_at, loss.remedy.newest or UNDATED)
    lapse: datetime = (timezone.now() if captured == UNDATED else captured) + settings.LOOK_BACK
    return lapse


def prune_lapsed(cluster: Cluster, cutoff: datetime) -> int:
    """Delete a live cluster's doubts once they no longer matter, whatever its retention is."""
    return delete_batch(cluster.incomplete_reads.filter(until__lte=timezone.now()))

"""This marks a cluster as "Read in part", and clears the mark once a later read makes up for it.

The marks are `IncompleteRead` rows, which make the answers that rest on those files partial.
"""

from collections.abc import Collection, Sequence
from datetime import datetime
from itertools import starmap

import msgspec
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from collectors.clusters.models import Cluster, IncompleteRead
from collectors.clusters.trust import reasons_for_doubt
from collectors.files.losses import (
    Loss,
    loss_before_scan,
    losses_from_damage,
    losses_if_interrupted,
    names_and_kinds,
)
from collectors.files.remedies import Remedy
from collectors.files.scan import Scan
from collectors.findings.validity import mark_outdated
from collectors.storage.deleting import delete_batch
from collectors.subjects.file_kinds import UNDATED


class ScanInProgress:
    """This puts a cluster in doubt while inputs are scanned, in case the process is stopped.

    `ReadInProgress` ends that doubt. A cluster that doesn't exist yet needs none.
    """

    def __init__(self, cluster: Cluster | None, input_names: Sequence[str]) -> None:
        self.cluster, self._names = cluster, input_names
        # These are the rows that this scan added, by the number of their input.
        self._added: dict[int, int] = {}
        if cluster:
            with transaction.atomic():
                mark_outdated([cluster])
                for number in range(len(input_names)):
                    self.mark(number)

    @transaction.atomic
    def mark(self, input_number: int, kinds_seen: Collection[str] = ()) -> None:
        """Record what is now known of an input, unless an earlier scan left the same mark."""
        if not self.cluster:
            return
        rows = self.cluster.incomplete_reads
        if input_number in self._added:
            rows.filter(pk=self._added.pop(input_number)).delete()
        loss = loss_before_scan(self._names[input_number], kinds_seen)
        fields = {"reason": loss.reason, "remedy": msgspec.to_builtins(loss.remedy)}
        if not rows.filter(**fields).update(until=_lapse_time(loss)):
            self._added[input_number] = rows.create(**fields, until=_lapse_time(loss)).pk

    @transaction.atomic
    def cancel(self) -> None:
        """End the doubt of a scan that was refused. That of an earlier scan still stands."""
        if self.cluster:
            mark_outdated([self.cluster])
            self.cluster.incomplete_reads.filter(pk__in=self._added.values()).delete()


class ReadInProgress:
    """Create this in the transaction of the first write, and call `finish` in that of the last."""

    def __init__(self, cluster: Cluster, scan: Scan) -> None:
        self.cluster, self.scan = cluster, scan
        mark_outdated([cluster])
        self._end_doubts_of_scans()
        self._earlier = list(cluster.incomplete_reads.order_by("pk"))
        self.damage_ids = list(map(self._record, losses_from_damage(scan)))
        self.unfinished_ids = list(map(self._record, losses_if_interrupted(scan)))

    def finish(self) -> None:
        """End this read's own doubt, and each earlier one that the read has made up for."""
        rows = self.cluster.incomplete_reads.exclude(pk__in=self.damage_ids)
        ended = [row.pk for row in rows if row.pk in self.unfinished_ids or self._remedies(row)]
        rows.filter(pk__in=ended).delete()
        mark_outdated([self.cluster])
        self.scan.summary.earlier_doubts = reasons_for_doubt(self.cluster, rows.order_by("pk"))

    def _end_doubts_of_scans(self) -> None:
        """End the doubt of this scan, and of any earlier one of these inputs that was stopped."""
        for row in self.cluster.incomplete_reads.filter(remedy__has_key="stopped_input"):
            remedy = msgspec.convert(row.remedy, Remedy)
            if any(starmap(remedy.is_met_by_scan_of, names_and_kinds(self.scan))):
                row.delete()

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

"""This marks a cluster as "Read in part", and clears the mark once a later read makes up for it.

The marks are `IncompleteRead` rows, which make the answers that rest on those files partial.
"""

from datetime import datetime

import msgspec
from django.utils import timezone

from collectors.clusters.models import Cluster, IncompleteRead
from collectors.clusters.trust import reasons_for_doubt
from collectors.files.losses import (
    Loss,
    losses_from_damage,
    losses_if_interrupted,
)
from collectors.files.remedies import Remedy
from collectors.files.scan import Scan
from collectors.findings.validity import mark_outdated
from collectors.storage.deleting import delete_batch


class ReadInProgress:
    """Create this in the transaction of the first write, and call `finish` in that of the last."""

    def __init__(self, cluster: Cluster, scan: Scan) -> None:
        self.cluster, self.scan = cluster, scan
        mark_outdated([cluster])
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

    def _remedies(self, row: IncompleteRead) -> bool:
        return msgspec.convert(row.remedy, Remedy).is_met_by(self.scan.files, self.scan.captures)

    def _record(self, loss: Loss) -> int:
        """A loss that is met again keeps its one row, even if the file now has another name."""
        remedy = msgspec.to_builtins(loss.remedy)
        row = next((row for row in self._earlier if row.remedy == remedy), None)
        if row:
            self._earlier.remove(row)
        else:
            row = IncompleteRead(cluster=self.cluster, remedy=remedy, until=loss.lapse_time)
        row.reason, row.sources = loss.reason, loss.sources
        row.save()
        return row.pk


def prune_lapsed(cluster: Cluster, cutoff: datetime) -> int:
    """Delete a live cluster's doubts once they no longer matter, whatever its retention is."""
    return delete_batch(cluster.incomplete_reads.filter(until__lte=timezone.now()))

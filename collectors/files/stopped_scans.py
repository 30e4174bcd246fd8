"""This puts a cluster in doubt while inputs are scanned, in case the process is stopped.

Each input has one `IncompleteRead` row, which says what has been seen in it so far. A cluster that
doesn't exist yet needs none.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePath

import msgspec
from django.db import transaction

from collectors.clusters.models import Cluster, IncompleteRead
from collectors.files.contents import Seen, digest_of
from collectors.files.losses import loss_if_scan_stops
from collectors.files.remedies import Remedy
from collectors.files.scan import Scan
from collectors.files.summary import storable
from collectors.findings.validity import mark_outdated


class ScanInProgress:
    def __init__(self, cluster: Cluster | None, input_names: Sequence[str]) -> None:
        self.cluster, self._names = cluster, _short_names(input_names)
        # These are the rows that this scan added, by the number of their input.
        self._added: dict[int, int] = {}
        if cluster:
            with transaction.atomic():
                mark_outdated([cluster])
                for number in range(len(input_names)):
                    self.mark(number, Seen())

    @transaction.atomic
    def mark(self, input_number: int, seen: Seen) -> None:
        """Replace the input's row. If an earlier scan left just such a row, that one serves."""
        if not self.cluster:
            return
        rows = self.cluster.incomplete_reads
        if input_number in self._added:
            rows.filter(pk=self._added.pop(input_number)).delete()
        loss = loss_if_scan_stops(self._names[input_number], seen, self.cluster.captured_at)
        fields = {"reason": loss.reason, "remedy": msgspec.to_builtins(loss.remedy)}
        earlier = rows.filter(**fields).exclude(pk__in=self._added.values())
        if not earlier.update(until=loss.lapse_time):
            self._added[input_number] = rows.create(**fields, until=loss.lapse_time).pk

    @transaction.atomic
    def cancel(self) -> None:
        """End the doubt of this scan. That of an earlier scan still stands."""
        if self.cluster:
            mark_outdated([self.cluster])
            self.cluster.incomplete_reads.filter(pk__in=self._added.values()).delete()

    def finish(self, scan: Scan) -> None:
        """End the doubt of this scan, and of each stopped one that it has repeated.

        Call it in the transaction that starts the `ReadInProgress`, whose doubt takes over.
        """
        if not self.cluster:
            return
        self.cancel()
        if not (stopped := _stopped_scans(self.cluster)):
            return
        whole = [(_tidy(name), seen) for name, seen in _read_whole(scan)]
        for row, remedy in stopped:
            if any(remedy.is_met_by_scan_of(name, seen) for name, seen in whole):
                row.delete()

    def disown(self, scan: Scan) -> None:
        """End the doubt of each stopped scan of an input that has proved to be another cluster's.

        Two clusters' files often share a name, so the first bytes must be the same too.
        """
        if not self.cluster or len(scan.input_names) > 1:
            return
        name, seen = _tidy(scan.input_names[0]), scan.seen[0]
        for row, remedy in _stopped_scans(self.cluster):
            if remedy.start_seen == digest_of(seen.start) and remedy.is_met_by_scan_of(name, seen):
                row.delete()


def _stopped_scans(cluster: Cluster) -> list[tuple[IncompleteRead, Remedy]]:
    rows = cluster.incomplete_reads.filter(remedy__has_key="stopped_input")
    return [(row, msgspec.convert(row.remedy, Remedy)) for row in rows]


def _read_whole(scan: Scan) -> Iterator[tuple[str, Seen]]:
    """Yield the name of each input and file that was read to its end, and what was seen in it.

    An input of many files may hold some damaged ones, as each of those leaves a doubt of its own.
    """
    whole = [file for file in scan.files if not file.damage]
    only_damaged = {it.input_number for it in scan.files} - {it.input_number for it in whole}
    # An input lists only its first kinds, and a folder and its archive differ in order.
    kinds: defaultdict[int, set[str]] = defaultdict(set)
    for file in scan.files:
        kinds[file.input_number] |= file.seen.kinds
    for number, name in enumerate(scan.input_names):
        if number not in only_damaged and number not in scan.archive_damage:
            yield name, Seen(kinds[number], scan.seen[number].count)
    yield from ((file.name, file.seen) for file in whole)


def _short_names(paths: Sequence[str]) -> list[str]:
    """Return each path's last part, or all of the path if another ends in the same."""
    endings = [PurePath(path).name or path for path in paths]
    uses = Counter(endings)
    return [
        end if uses[end] == 1 else _tidy(path) for path, end in zip(paths, endings, strict=True)
    ]


def _tidy(path: str) -> str:
    return storable(str(PurePath(path)))

"""The second half of an ingest stores what the scan set aside, through the subjects' own code."""

from collections.abc import Callable, Iterator
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.clusters.trust import trust_in
from collectors.files.contents import identity_of
from collectors.files.incomplete_reads import ReadInProgress
from collectors.files.limits import Refused
from collectors.files.routing import Route
from collectors.files.scan import Scan
from collectors.files.stopped_scans import ScanInProgress
from collectors.files.target import Target
from collectors.findings.validity import mark_changed
from collectors.formats.decoding import Object
from collectors.storage.database import Pause
from collectors.subjects import registry
from collectors.subjects.file_kinds import UNDATED, FileKind

Batch = tuple[Route, list[Object], datetime]


class Storer:
    """`on_stored` is told how many objects and records are done, and of how many."""

    def __init__(self, scan: Scan, target: Target, on_stored: Callable[[int, int], None]) -> None:
        self.scan, self.summary, self.target, self.on_stored = scan, scan.summary, target, on_stored
        self.began, self.done = timezone.now(), 0
        self.total = scan.objects.count + sum(log.count for log in scan.logs.entries)
        self.has_usable_log = any(log.is_usable for log in scan.logs.entries)

    def store(self, scanning: ScanInProgress) -> None:
        """Nothing is committed until something has proved usable, so a refusal leaves no trace."""
        self._date()
        batches, pause = self._batches(), Pause()
        with transaction.atomic():
            cluster = self.target.open(self.summary.captured_at)
            self.scan.identities.check_and_record(cluster)
            scanning.finish(self.scan)
            read = ReadInProgress(cluster, self.scan)
            while not (self.has_usable_log or self.summary.has_usable_objects):
                if not (batch := next(batches, None)):
                    raise self._nothing_usable()
                self._store_batch(*batch)
        self.on_stored(self.done, self.total)
        for batch in batches:
            with transaction.atomic():
                self._store_batch(*batch)
            self.on_stored(self.done, self.total)
            pause.if_due()
        self._store_logs()
        with transaction.atomic():
            self.target.settle_version(self.summary.captured_at)
            self._note_whole_lists()
            read.finish()

    def _date(self) -> None:
        scan = self.scan
        captures = (scan.captures[file.origin] for file in scan.files if file.first)
        if latest := max(filter(None, captures), default=None):
            self.summary.captured_at, self.summary.dated_by = latest.time, latest.basis
            return
        undated = [
            *(
                f"{kind.kind} objects"
                for it in scan.objects.files
                for kind in it
                if kind.needs_date
            ),
            *(log.kind.title for log in scan.logs.entries if log.kind.needs_date),
        ]
        if undated:
            raise Refused(
                f"Nothing in the input says when it was captured, and {undated[0]} have no dates. "
                "Give the time with --at (on the upload page, “Captured at”)."
            )

    def _capture_time(self, origin: int) -> datetime:
        """On a live cluster no file is dated in the future, or it would outrank the next polls."""
        capture = self.scan.captures[origin]
        time = capture.time if capture else UNDATED
        return time if self.target.cluster.is_snapshot else min(time, self.began)

    def _batches(self) -> Iterator[Batch]:
        """The version comes first, and each subject's kinds in the order that it gave them."""
        spool = self.scan.objects
        for route in sorted(spool.files, key=lambda it: registry.file_kinds.index(it[0])):
            for objects, captured in spool.batches(route, self._capture_time):
                yield route, objects, captured

    def _store_batch(self, route: Route, objects: list[Object], captured: datetime) -> None:
        cluster, title = self.target.lock(), objects[0]["kind"]
        kinds = [kind for kind in route if not _is_polled(cluster, kind)]
        left_out = len(objects) if len(kinds) < len(route) else 0
        if tallies := [kind.store(cluster, objects, captured) for kind in kinds]:
            # Where two subjects take one object, it still counts once.
            tally = max(tallies, key=lambda each: (each.stored, each.known))
            repeats = len(objects) - len(set(map(identity_of, objects))) if tally.known else 0
            self.summary.count(title, tally, tally.known if self.target.created else repeats)
            mark_changed(cluster)
            left_out -= tally.stored + tally.known + tally.skipped.total()
        if left_out > 0:
            reason = f"{title} is polled, and a poll outranks a file"
            self.summary.skip_object(reason, left_out, is_routine=False)
        self.done += len(objects)

    def _store_logs(self) -> None:
        spool = self.scan.logs
        for log in spool.entries:
            with transaction.atomic():
                cluster = self.target.lock()
            tally = log.scanned.store(cluster, spool.records(log), self._capture_time(log.origin))
            self.summary.count(log.kind.title, tally, tally.known if self.target.created else 0)
            self.done += log.count
            self.on_stored(self.done, self.total)

    def _note_whole_lists(self) -> None:
        cluster = self.target.cluster
        for kind, origins in self.scan.whole_lists().items():
            if not _is_polled(cluster, kind):
                kind.listed(cluster, max(map(self._capture_time, origins)))

    def _nothing_usable(self) -> Refused:
        causes = self.summary.faults + self.summary.skips or ["It holds no files or records."]
        return Refused("Nothing in the input can be used:", *causes)


def _is_polled(cluster: Cluster, kind: FileKind) -> bool:
    """Say whether polls already give the present state of this kind."""
    if cluster.is_snapshot or not kind.is_state:
        return False
    return trust_in(cluster, [kind.source], whole_cluster=False).is_complete

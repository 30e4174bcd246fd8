"""This works out what a damaged file or an interrupted ingest may have lost.

Each loss names the sources whose data may be missing, and the later read that would make up for it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.utils import timezone

from collectors.clusters.trust import FILES
from collectors.files import layout
from collectors.files.contents import Contents, Seen, digest_of, kind_at, place
from collectors.files.remedies import Remedy
from collectors.files.scan import Scan
from collectors.files.summary import storable
from collectors.subjects import registry
from collectors.subjects.file_kinds import ANY_KIND, UNDATED, FileKind

# An input with more damaged files than this is recorded as one loss.
MAX_FILES_LISTED = 20


@dataclass
class Loss:
    reason: str
    # These are the names of the sources whose data may be missing. An empty list means any.
    sources: list[str]
    remedy: Remedy

    @property
    def lapse_time(self) -> datetime:
        """No answer about a live cluster looks further back than `LOOK_BACK`."""
        captured = max(self.remedy.captured_at, self.remedy.newest or UNDATED)
        lapse: datetime = (timezone.now() if captured == UNDATED else captured) + settings.LOOK_BACK
        return lapse


def losses_from_damage(scan: Scan) -> Iterator[Loss]:
    """Yield the losses, except that of a file whose whole copy is another of the inputs."""
    for number in range(len(scan.input_names)):
        files = [file for file in scan.files if file.input_number == number]
        damaged = [file for file in files if file.damage]
        if len(damaged) > MAX_FILES_LISTED:
            reason = (
                f"{len(damaged):,} files couldn't be read in full, such as {damaged[0].damage}."
            )
            yield Loss(reason, [], _remedy(scan, files, damaged[0]))
            continue
        for file in damaged:
            loss = _loss_from(scan, file, files)
            copies = [it for it in scan.files if it.first == file.first and not it.damage]
            if not (file.first and loss.remedy.is_met_by(copies, scan.captures)):
                yield loss
        if damage := scan.archive_damage.get(number):
            yield Loss(_reason(damage), [], _remedy_for_input(scan, number, files))


def losses_if_interrupted(scan: Scan) -> Iterator[Loss]:
    """Yield a loss for each input, which stands until all of the input has been stored."""
    for number, name in enumerate(scan.input_names):
        files = [file for file in scan.files if file.input_number == number and file.first]
        if files:
            kinds = (kind for file in files for route in file.routes for kind in route)
            sources = _sources_of(kinds) + [FILES] * any(file.is_log for file in files)
            reason = _unfinished(name, "read it again")
            yield Loss(reason, sources, _remedy_for_input(scan, number, files))


def loss_if_scan_stops(name: str, seen: Seen, captured_at: datetime | None) -> Loss:
    """Until an input has been scanned, it may hold any kind besides those seen so far."""
    remedy = Remedy(captured_at or UNDATED, newest=captured_at, or_must_gather=True)
    remedy.stopped_input, remedy.start_seen = storable(name), digest_of(seen.start)
    remedy.kinds_seen, remedy.count_seen = sorted(seen.kinds), seen.count
    return Loss(_unfinished(name, "read it again under the same name"), [], remedy)


def _unfinished(name: str, advice: str) -> str:
    return f"Reading {storable(name)} hasn't finished. If it was stopped, {advice}."


def _loss_from(scan: Scan, file: Contents, neighbours: Sequence[Contents]) -> Loss:
    """A file's kind is told by its path in a must-gather, or by its showing only one kind."""
    path = layout.resource_path(file.name)
    kinds = path.file_kinds if path else []
    if len(set(map(kind_at, file.counts_by_place))) == 1 and not file.has_unwanted_objects:
        kinds += [kind for route in file.routes for kind in route]
    # A file that showed nothing is made up for by a later capture of all that was around it.
    remedy = _remedy(scan, [file] if file.first else neighbours, file)
    remedy.first = file.first
    if path or not (file.first or file.is_log):
        remedy.file = storable(layout.short_name(file.name))
    if not file.first and not path:
        remedy.expect_start(file.start)
    if path and kinds and kinds[0].kind != ANY_KIND:
        remedy.kinds = sorted({*remedy.kinds, kinds[0].kind})
        if path.name and not path.namespace:
            remedy.object_place = place(kinds[0].kind, path.name)
    return Loss(_reason(file.damage), [FILES] if file.is_log else _sources_of(kinds), remedy)


def _remedy_for_input(scan: Scan, number: int, files: Sequence[Contents]) -> Remedy:
    if first := next((file for file in files if file.first), None):
        remedy = _remedy(scan, files, first)
        remedy.first = first.first
        return remedy
    return Remedy(file=storable(scan.input_names[number]), or_must_gather=True)


def _remedy(scan: Scan, files: Sequence[Contents], dated_by: Contents) -> Remedy:
    """An input may hold several captures, and all of them have to count when it is read again."""
    captures = (scan.captures[file.origin] for file in (dated_by, *files) if file.first)
    own = scan.captures[dated_by.origin]
    remedy = Remedy(
        captured_at=min((it.time for it in (own, *captures) if it), default=UNDATED),
        newest=max(filter(None, (file.newest for file in files)), default=None),
    )
    remedy.expect_again(files)
    return remedy


def _reason(damage: str) -> str:
    return f"A file couldn't be read in full: {damage}."


def _sources_of(kinds: Iterable[FileKind]) -> list[str]:
    wanted = set(kinds)
    names = {
        name
        for subject in registry.subjects.values()
        for kind in wanted.intersection(subject.file_kinds)
        for name in ([kind.source] if kind.source else subject.sources)
    }
    return sorted(names)

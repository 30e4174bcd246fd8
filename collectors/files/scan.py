"""The first half of an ingest reads every input once, and sets aside what the subjects want.

It stores nothing in the database, so the input can still be refused as a whole.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path

from collectors.files import layout
from collectors.files.archives import Walker
from collectors.files.contents import START_BYTES, Contents, Seen, digest_of, place
from collectors.files.dating import Capture, Dating
from collectors.files.documents import ListEnd, objects_in
from collectors.files.identity import Identities
from collectors.files.inputs import Input
from collectors.files.limits import Broken, Meter, NotAnObject
from collectors.files.pod_logs import without_pod_logs
from collectors.files.routing import Mistaken, Router, Unwanted
from collectors.files.sniffing import (
    NOT_OBJECTS,
    ROUTINE_REASONS,
    has_object_keys,
    reason_not_to_parse,
)
from collectors.files.spool import LogSpool, ObjectSpool
from collectors.files.streams import Stream
from collectors.files.summary import Summary
from collectors.formats.decoding import Object, text_at
from collectors.subjects import registry
from collectors.subjects.file_kinds import UNDATED, FileKind, LogKind

_NO_LAST_PAGE = "the list has metadata.continue, and its last page isn't among the files"


class Scan:
    """Objects of a kind that expires are counted in `expired` if they are older than `cutoff`."""

    def __init__(
        self, at: datetime | None = None, scratch: Path | None = None, cutoff: datetime = UNDATED
    ) -> None:
        self.summary = Summary()
        self.objects, self.logs = ObjectSpool(scratch), LogSpool(scratch)
        self.identities = Identities()
        self.expired: Counter[str] = Counter()
        self.input_names: list[str] = []
        # This has what has been seen in each input, by the input's number.
        self.seen: defaultdict[int, Seen] = defaultdict(Seen)
        self.on_more_seen: Callable[[int, Seen], None] = lambda *_: None
        self.files: list[Contents] = []
        # This has the first fault in the archives of each input, by the input's number.
        self.archive_damage: dict[int, str] = {}
        # This has each file's capture time by its origin, once all the inputs have been read.
        self.captures: list[Capture | None] = []
        self._scratch, self._cutoff = scratch, cutoff
        self._dating, self._router = Dating(at), Router(registry.file_kinds)
        self._list_ends: list[tuple[ListEnd, Contents]] = []

    def read(
        self, inputs: Sequence[Input], on_read: Callable[[int], None] = lambda _: None
    ) -> None:
        walker = Walker(Meter(on_read), self.summary.skip_file, self._on_damage, self._scratch)
        for each in inputs:
            self.input_names.append(each.name)
            for name, stream in walker.walk(each):
                self._read_file(name, stream)
        ended = {end.listing for end, _ in self._list_ends if end.is_last_page}
        unended = {end.listing: file for end, file in self._list_ends if end.listing not in ended}
        for file in unended.values():
            self._report(file, Broken(_NO_LAST_PAGE))
        self.captures = self._dating.captures()

    def whole_lists(self) -> dict[FileKind, set[int]]:
        """Return the kinds of which a list was read to its end, with the origins of the lists."""
        found: dict[FileKind, set[int]] = {}
        for end, file in self._list_ends:
            if end.is_last_page and not file.damage:
                path = layout.resource_path(file.name)
                typed = self._router.kinds_listed_by(end.api_version, end.kind)
                for kind in path.file_kinds if path else typed:
                    found.setdefault(kind, set()).add(file.origin)
        return found

    def close(self) -> None:
        self.objects.close()
        self.logs.close()

    def _new_file(self, name: str) -> Contents:
        number = len(self.input_names) - 1
        self.files.append(Contents(name, number, self._dating.origin(number, name)))
        return self.files[-1]

    def _on_damage(self, name: str, broken: Broken) -> None:
        """An archive is damaged, or a file can't be opened at all."""
        if layout.resource_path(name):
            self._report(self._new_file(name), broken)
        else:
            problem = self.summary.report(name, broken)
            self.archive_damage.setdefault(len(self.input_names) - 1, problem)

    def _report(self, file: Contents, broken: Broken) -> None:
        problem = self.summary.report(file.name, broken)
        file.damage = file.damage or problem

    def _read_file(self, name: str, stream: Stream) -> None:
        stream = without_pod_logs(stream.in_utf8())
        head = stream.head
        if name.rpartition("/")[2] == "timestamp" and (time := layout.gather_time(head)):
            self._dating.add_timestamp(len(self.input_names) - 1, name, time)
        elif log := next((kind for kind in registry.log_kinds if kind.recognises(head)), None):
            self._read_log(self._new_file(name), log, stream)
        elif not (reason := reason_not_to_parse(name, head)):
            self._read_objects(self._new_file(name), stream)
        elif layout.resource_path(name):
            self._report(self._new_file(name), Broken(reason))
        else:
            self.summary.skip_file(name, reason, is_routine=reason in ROUTINE_REASONS)

    def _read_log(self, file: Contents, kind: LogKind, stream: Stream) -> None:
        # Every server gives its log the same name, so each log counts as a kind of its own.
        file.start = stream.head[:START_BYTES]
        self._note_kind(file, place(kind.title, digest_of(file.start)))
        log = self.logs.add(kind, file.origin, stream.ending_at_damage())
        file.is_log = True
        for line, cause in log.scanned.broken_lines.items():
            self._report(file, Broken(cause, line))
        if stream.damage:
            self._report(file, stream.damage)
        if log.is_usable:
            # Every server's log covers the same hours, but each begins at its own microsecond.
            file.first = place(kind.title, str(log.scanned.oldest))
            file.counts_by_place[file.first] = log.count + 1
            self._note_time(file, log.scanned.newest)

    def _read_objects(self, file: Contents, stream: Stream) -> None:
        # A must-gather also has other tools' JSON and YAML, and nothing is lost with those.
        is_kubernetes = bool(layout.resource_path(file.name)) or has_object_keys(stream.head)
        file.start, is_empty = stream.head[:START_BYTES], True
        for item in objects_in(stream):
            if isinstance(item, ListEnd):
                self._list_ends.append((item, file))
                continue
            is_empty = False
            if not isinstance(item, Broken):
                self._add_object(file, item)
            elif is_kubernetes or file.first:
                self._report(file, item)
            elif isinstance(item, NotAnObject):
                self.summary.skip_file(file.name, NOT_OBJECTS)
                return
            else:
                self.summary.report(file.name, item)
        if is_empty:
            self.summary.skip_file(file.name, "an empty list")

    def _add_object(self, file: Contents, item: Object) -> None:
        try:
            route = self._router.route(item)
        except Unwanted as unwanted:
            self.summary.skip_object(str(unwanted), is_routine=not isinstance(unwanted, Mistaken))
            file.has_unwanted_objects = True
            route = ()
        self.identities.note(item)
        self._note_kind(file, text_at(item, "kind"))
        if route:
            self.objects.add(route, file.origin, item)
            file.add(route, item)
        for kind in route:
            self._note_time(file, time := kind.newest(item))
            if kind.expires and time and time < self._cutoff:
                self.expired[item["kind"]] += 1

    def _note_kind(self, file: Contents, kind: str) -> None:
        file.seen.add(kind, file.start)
        if (seen := self.seen[file.input_number]).add(kind, file.start):
            self.on_more_seen(file.input_number, seen)

    def _note_time(self, file: Contents, time: datetime | None) -> None:
        if time and (file.newest or UNDATED) < time <= self._dating.latest_credible:
            file.newest = time
            self._dating.add_data_time(file.input_number, time)

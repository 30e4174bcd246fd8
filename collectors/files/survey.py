"""The first half of an ingest: reads every input once, and sets aside what a subject wants."""

from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path

from collectors.files import documents, layout
from collectors.files.archives import Walker
from collectors.files.dating import Dating
from collectors.files.inputs import Input
from collectors.files.limits import Broken, Meter
from collectors.files.routing import Router, Unwanted
from collectors.files.spool import Spool
from collectors.files.streams import Stream
from collectors.files.summary import Summary
from collectors.subjects import registry
from collectors.subjects.file_kinds import LogKind, LogTally

_UNFINISHED = "the list has metadata.continue, and its last page isn't among the files"


class Survey:
    """Logs carry their own times and can be huge, so they go straight to `read_log`."""

    def __init__(
        self,
        read_log: Callable[[LogKind, Stream], LogTally],
        at: datetime | None = None,
        scratch: Path | None = None,
    ) -> None:
        self.read_log = read_log
        self.scratch = scratch
        self.summary = Summary()
        self.dating = Dating(at)
        self.spool = Spool(scratch)
        self.router = Router(registry.file_kinds)
        self.has_log_records = False
        self._paged: dict[tuple[str, str], str] = {}  # lists that go on, each with a file's name
        self._ended: set[tuple[str, str]] = set()

    def read(
        self, inputs: Sequence[Input], on_read: Callable[[int], None] = lambda _: None
    ) -> None:
        walker = Walker(Meter(on_read), self.summary, layout.unwanted, self.scratch)
        for number, source in enumerate(inputs):
            for name, stream in walker.walk(source):
                try:
                    self._file(number, name, stream.in_utf8())
                except Broken as broken:
                    self.summary.report(name, broken)
        for listing, name in self._paged.items():
            if listing not in self._ended:
                self.summary.report(name, Broken(_UNFINISHED))

    def _file(self, source: int, name: str, stream: Stream) -> None:
        head = stream.head
        if name.rpartition("/")[2] == "timestamp" and (time := layout.gather_time(head)):
            self.dating.stamp(source, name, time)
        elif log := next((kind for kind in registry.log_kinds if kind.recognises(head)), None):
            with stream.ending_at_damage():
                self._log(source, name, log, stream)
        elif reason := documents.unreadable(name, head):
            if layout.is_resource(name):
                raise Broken(reason)
            self.summary.skip_file(name, reason)
        else:
            self._objects(source, name, stream)

    def _log(self, source: int, name: str, kind: LogKind, stream: Stream) -> None:
        tally = self.read_log(kind, stream)
        self.summary.count(kind.title, tally)
        for line, cause in tally.broken_lines.items():
            self.summary.report(name, Broken(cause, line))
        if tally.newest:
            self.has_log_records = True
            self.dating.origin(source, name)
            self.dating.saw(source, tally.newest)

    def _objects(self, source: int, name: str, stream: Stream) -> None:
        # A must-gather also has other tools' JSON, which may be an error message instead.
        is_kubernetes = layout.is_resource(name) or documents.has_object_keys(stream.head)
        origin, is_empty = None, True
        for item in documents.objects_in(stream):
            if isinstance(item, documents.PageEnd):
                if item.is_last:
                    self._ended.add(item.listing)
                else:
                    self._paged[item.listing] = name
                continue
            is_empty = False
            if isinstance(item, Broken):
                self.summary.report(name, item, is_loss=is_kubernetes)
                continue
            try:
                route = self.router.route(item)
            except Unwanted as unwanted:
                self.summary.skip_object(str(unwanted))
                continue
            if origin is None:
                origin = self.dating.origin(source, name)
            self.spool.add(route, origin, item)
            for kind in route:
                self.dating.saw(source, kind.newest(item))
        if is_empty:
            self.summary.skip_file(name, "an empty list")

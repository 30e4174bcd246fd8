"""Objects and log records wait on disk here until all of the input has been scanned.

The temporary files have no names, so nothing is left behind however the process ends.
"""

import pickle
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO, Any, BinaryIO

import msgspec

from collectors.files.limits import MIB
from collectors.files.routing import Route
from collectors.formats.decoding import Object
from collectors.subjects.file_kinds import UNDATED, LogKind, ScannedLog

# A batch is one transaction, short enough that a poll never waits long for SQLite's one writer.
BATCH = 2500
BATCH_BYTES = 8 * MIB
# The default buffer holds only an object or two.
BUFFER_BYTES = 128 * 1024
RECORDS_PER_PICKLE = 500


class ObjectSpool:
    def __init__(self, scratch: Path | None) -> None:
        self.scratch = scratch
        self.files: dict[Route, IO[bytes]] = {}
        self.count = 0

    def add(self, route: Route, origin: int, item: Object) -> None:
        file = self.files.get(route)
        if file is None:
            file = tempfile.TemporaryFile(buffering=BUFFER_BYTES, dir=self.scratch)  # noqa: SIM115
            self.files[route] = file
        file.write(msgspec.json.encode((origin, item)) + b"\n")
        self.count += 1

    def batches(
        self, route: Route, captured: Callable[[int], datetime]
    ) -> Iterator[tuple[list[Object], datetime]]:
        """Yield a route's objects in their order, in batches of one kind and one capture time.

        A batch is emptied when the next is asked for, so that only one is ever in memory.
        """
        file = self.files[route]
        file.seek(0)
        batch: list[Object] = []
        size, batch_time = 0, UNDATED
        for line in file:
            origin, item = msgspec.json.decode(line)
            time = captured(origin)
            if batch and (
                len(batch) >= BATCH
                or size >= BATCH_BYTES
                or (time, item["kind"]) != (batch_time, batch[0]["kind"])
            ):
                yield batch, batch_time
                batch.clear()
                size = 0
            batch.append(item)
            size, batch_time = size + len(line), time
        yield batch, batch_time

    def close(self) -> None:
        for file in self.files.values():
            file.close()


@dataclass(frozen=True)
class SpooledLog:
    kind: LogKind
    origin: int
    scanned: ScannedLog
    # This is the number of its records, and the range of bytes that they take in the spool.
    count: int
    extent: range

    @property
    def is_usable(self) -> bool:
        return self.scanned.newest is not None or self.kind.needs_date


class LogSpool:
    def __init__(self, scratch: Path | None) -> None:
        folder = str(scratch) if scratch else None
        self.file = tempfile.SpooledTemporaryFile(MIB, dir=folder)  # noqa: SIM115
        self.entries: list[SpooledLog] = []

    def add(self, kind: LogKind, origin: int, stream: BinaryIO) -> SpooledLog:
        """Scan a log, and keep the records that its subject wants."""
        waiting: list[Any] = []
        start, count = self.file.tell(), 0

        def keep(record: Any) -> None:
            nonlocal count
            waiting.append(record)
            count += 1
            if len(waiting) == RECORDS_PER_PICKLE:
                pickle.dump(waiting, self.file)
                waiting.clear()

        scanned = kind.scan(stream, keep)
        pickle.dump(waiting, self.file)
        self.entries.append(
            SpooledLog(kind, origin, scanned, count, range(start, self.file.tell()))
        )
        return self.entries[-1]

    def records(self, log: SpooledLog) -> Iterator[Any]:
        self.file.seek(log.extent.start)
        while self.file.tell() in log.extent:
            yield from pickle.load(self.file)

    def close(self) -> None:
        self.file.close()

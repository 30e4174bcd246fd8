"""Holds objects on disk until their capture time is known, which may be at an archive's end."""

import tempfile
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import IO

import msgspec

from collectors.files.limits import MIB
from collectors.files.routing import Route
from collectors.formats.decoding import Object
from collectors.subjects.file_kinds import UNDATED

# One transaction's worth: short enough that a poll never waits long for SQLite's one writer.
BATCH = 2500
BATCH_BYTES = 8 * MIB


class Spool:
    """The files have no names, so nothing is left behind however the process ends."""

    def __init__(self, scratch: Path | None) -> None:
        self.scratch = scratch
        self.files: dict[Route, IO[bytes]] = {}
        self.count = 0

    def add(self, route: Route, origin: int, item: Object) -> None:
        file = self.files.get(route)
        if file is None:
            file = self.files[route] = tempfile.TemporaryFile(dir=self.scratch)  # noqa: SIM115
        file.write(msgspec.json.encode((origin, item)) + b"\n")
        self.count += 1

    def batches(
        self, route: Route, captured: Callable[[int], datetime]
    ) -> Iterator[tuple[list[Object], datetime]]:
        """A route's objects as they came, in batches of one kind and one capture time."""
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
                batch, size = [], 0
            batch.append(item)
            size, batch_time = size + len(line), time
        yield batch, batch_time

    def close(self) -> None:
        for file in self.files.values():
            file.close()

"""An input is a file, a folder or a pipe that `ingest` is given."""

import io
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.utils.functional import cached_property

from collectors.files.limits import Meter, Refused


@dataclass(frozen=True)
class File:
    name: str
    # This is a path, or a descriptor that stays open.
    location: Path | int
    # This is 0 for a pipe.
    size: int


@dataclass
class Input:
    """The summary calls an input by `name`, which for an upload differs from its name on disk."""

    name: str
    location: Path | int

    @classmethod
    def at(cls, path: str | Path) -> "Input":
        return cls("standard input", 0) if path == "-" else cls(str(path), Path(path))

    @cached_property
    def is_folder(self) -> bool:
        return isinstance(self.location, Path) and self.location.is_dir()

    @cached_property
    def files(self) -> list[File]:
        try:
            if isinstance(self.location, Path) and self.is_folder:
                return list(self._below(self.location))
            return [File(self.name, self.location, os.stat(self.location).st_size)]  # noqa: PTH116
        except OSError as error:
            raise Refused(f"{error.filename or self.name}: {error.strerror}.") from None

    def _below(self, top: Path) -> Iterator[File]:
        meter = Meter()
        for folder, folders, names in os.walk(top, onerror=_raise):
            folders.sort()
            for path in (Path(folder, name) for name in sorted(names)):
                meter.count_file()
                if path.is_file():
                    name = Path(self.name, path.relative_to(top)).as_posix()
                    yield File(name, path, path.stat().st_size)


def _raise(error: OSError) -> None:
    raise error


class MeteredFile(io.FileIO):
    """A file that tells how many bytes have been read from it."""

    def __init__(self, file: File, on_read: Callable[[int], None]) -> None:
        super().__init__(file.location, closefd=isinstance(file.location, Path))
        self.size = file.size
        self.on_read = on_read
        self.done = 0

    def readinto(self, buffer: Any) -> int:
        count = super().readinto(buffer) or 0
        self.done += count
        # A zip can point many entries at the same bytes, which must count only once.
        self.on_read(min(self.done, self.size or self.done))
        return count

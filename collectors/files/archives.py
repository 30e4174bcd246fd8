"""This walks folders, archives and compressed files as streams, and unpacks nothing to disk."""

import bz2
import gzip
import io
import lzma
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from collectors.files import layout, limits
from collectors.files.inputs import File, Input, MeteredFile
from collectors.files.limits import Broken, Meter, Refused
from collectors.files.streams import DAMAGE, Stream, chunks_of, damaged

_COMPRESSIONS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\0": lzma.open,
    b"BZh": bz2.open,
}
_ZIP = (b"PK\3\4", b"PK\5\6")
_UNSUPPORTED = {b"\x28\xb5\x2f\xfd": "zstd", b"7z\xbc\xaf": "7-Zip", b"Rar!\x1a": "RAR"}
_UNPACK = "unpack it and read the folder"

Members = Iterator[tuple[str, Stream]]


@dataclass
class Walker:
    """A walker yields each plain file's name and stream, which lasts until the next is yielded."""

    meter: Meter
    on_skip: Callable[[str, str], None]
    on_damage: Callable[[str, Broken], None]
    scratch: Path | None = None

    def walk(self, source: Input) -> Members:
        for file in source.files:
            start = self.meter.read
            if not source.is_folder or self._wants(file.name):
                yield from self._file(file, start)
            self.meter.move_to(max(self.meter.read, start + file.size))

    def _wants(self, name: str) -> bool:
        self.meter.count_file()
        if reason := layout.reason_to_skip(name):
            self.on_skip(name, reason)
        return not reason

    @contextmanager
    def _reporting(self, name: str) -> Iterator[None]:
        try:
            yield
        except Broken as broken:
            self.on_damage(name, broken)
        except (*DAMAGE, ValueError, NotImplementedError, RecursionError) as error:
            self.on_damage(name, damaged(error))

    def _file(self, file: File, start: int) -> Members:
        with (
            self._reporting(file.name),
            io.BufferedReader(
                MeteredFile(file, lambda done: self.meter.move_to(start + done))
            ) as raw,
        ):
            if raw.seekable() and raw.peek().startswith(_ZIP):
                yield from self._zip(file.name, raw, layers=1)
            else:
                yield from self._unwrap(file.name, chunks_of(raw), layers=0)

    def _unwrap(self, name: str, chunks: Iterator[bytes], layers: int) -> Members:
        if layers > limits.MAX_LAYERS:
            raise Refused(f"The input nests archives over {limits.MAX_LAYERS} layers deep.")
        stream = Stream(chunks)
        if stream.head[257:263] in (b"ustar\0", b"ustar "):
            yield from self._tar(name, stream, layers + 1)
        elif decompress := _by_magic(_COMPRESSIONS, stream):
            expanded = self.meter.expanding(chunks_of(decompress(stream)))
            yield from self._unwrap(name, expanded, layers + 1)
        elif stream.head.startswith(_ZIP):
            # A zip's index is at its end, so one that can't be rewound is copied first.
            with tempfile.TemporaryFile(dir=self.scratch) as copy:
                shutil.copyfileobj(stream, copy)
                yield from self._zip(name, copy, layers + 1)
        elif format_name := _by_magic(_UNSUPPORTED, stream):
            raise Broken(f"{format_name} isn't supported; {_UNPACK}")
        else:
            yield name, stream

    def _tar(self, name: str, stream: Stream, layers: int) -> Members:
        with tarfile.open(fileobj=stream, mode="r|", tarinfo=_StrictHeader) as archive:
            while entry := archive.next():
                # Otherwise tarfile keeps every header in memory.
                archive.members.clear()  # type: ignore[attr-defined]
                inner = f"{name}/{entry.name.removeprefix('./')}"
                if entry.isdir():
                    self.meter.count_file()
                elif not entry.isfile() or entry.issparse():
                    self.meter.count_file()
                    self.on_skip(inner, "a link or a special file")
                elif self._wants(inner):
                    with self._reporting(inner):
                        yield from self._unwrap(
                            inner, chunks_of(archive.extractfile(entry)), layers
                        )
        # A compressed file's checksum is at its very end, and a block of zeros ends a tar early.
        if any(chunk.strip(b"\0") for chunk in chunks_of(stream)):
            raise Broken("more follows the archive's end; is it damaged, or two joined together?")

    def _zip(self, name: str, file: IO[bytes], layers: int) -> Members:
        with zipfile.ZipFile(file) as archive:
            for entry in archive.infolist():
                inner = f"{name}/{entry.filename}".replace("\\", "/")
                if inner.endswith("/") or not self._wants(inner):
                    continue
                with self._reporting(inner):
                    if entry.flag_bits & 1:
                        raise Broken(f"the zip has a password; {_UNPACK}")
                    # zipfile expands the other methods in memory, without a bound.
                    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                        raise Broken(f"the zip uses a method other than Deflate; {_UNPACK}")
                    with archive.open(entry) as member:
                        expanded = self.meter.expanding(chunks_of(member))
                        yield from self._unwrap(inner, expanded, layers)


def _by_magic(table: dict[bytes, Any], stream: Stream) -> Any:
    return next((value for magic, value in table.items() if stream.head.startswith(magic)), None)


class _StrictHeader(tarfile.TarInfo):
    """tarfile takes a damaged header for the archive's end, and reads one of any size."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Any:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if isinstance(error, tarfile.EOFHeaderError):  # type: ignore[attr-defined]
                raise
            raise damaged(error) from None

    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        if self.size < 0 or (self.size > limits.MIB and not self.isfile()):
            raise Broken("damaged (a header of an impossible size)")
        return super()._proc_member(archive)  # type: ignore[misc]

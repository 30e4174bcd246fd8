"""These streams only go forward, but their start can be looked at, so a pipe reads like a file."""

import codecs
import io
import json
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

from collectors.files.limits import Broken

HEAD = 64 * 1024
# This size needs few calls for gigabytes, and still fits in the processor's cache.
CHUNK = 256 * 1024
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)


def chunks_of(file: Any) -> Iterator[bytes]:
    """Yield a binary file in pieces. `read1` hands over all that comes before any damage."""
    try:
        while chunk := file.read1(CHUNK):
            yield chunk
    except DAMAGE as error:
        raise damaged(error) from None


def damaged(error: Exception) -> Broken:
    if isinstance(error, OSError) and error.strerror:
        return Broken(error.strerror)
    return Broken(f"damaged or cut short ({error})")


class Stream(io.BufferedReader):
    """A file that is made from chunks, with its first 64 KiB in `head`."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._source = source = _Source(iter(chunks))
        self.head = bytes(source.pending[:HEAD])
        super().__init__(source, HEAD)

    def ending_at_damage(self) -> "Stream":
        """From now on damage reads as the end of the file, and is then found in `damage`."""
        self._source.holds_damage = True
        return self

    @property
    def damage(self) -> Broken | None:
        return self._source.damage

    def in_utf8(self) -> "Stream":
        """Return the text in UTF-8 with no byte-order mark. PowerShell's `>` writes UTF-16."""
        if self.head.startswith(b"\0" * 4):
            return Stream(_with_hole_shortened(chunks_of(self)))
        encoding = json.detect_encoding(self.head)
        if encoding == "utf-8":
            return self
        return Stream(map(str.encode, codecs.iterdecode(chunks_of(self), encoding, "replace")))


def _with_hole_shortened(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """logrotate's copytruncate can leave a log with megabytes of NULs at its start. One is kept."""
    yield b"\0" + next(filter(None, (chunk.lstrip(b"\0") for chunk in chunks)), b"")
    yield from chunks


class _Source(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.chunks = chunks
        self.damage: Broken | None = None
        self.holds_damage = False
        start = bytearray()
        try:
            while len(start) < HEAD and (chunk := next(chunks, b"")):
                start += chunk
        except Broken as damage:
            if not start:
                raise
            self.damage = damage  # It is raised once the reader gets that far.
        self.pending = memoryview(bytes(start))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self.pending and not self.damage:
            try:
                self.pending = memoryview(next(self.chunks, b""))
            except Broken as damage:
                self.damage = damage
        if not self.pending and self.damage and not self.holds_damage:
            raise self.damage
        size = min(len(buffer), len(self.pending))
        buffer[:size] = self.pending[:size]
        self.pending = self.pending[size:]
        return size

"""These are the limits on what `ingest` takes, and the errors for input that it can't use."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

MIB = 2**20
GIB = 2**30

# Past one of these the whole input is refused.
MAX_UPLOAD = 10 * GIB
MAX_UPLOAD_FILES = 100
MAX_EXPANDED = 200 * GIB
MAX_RATIO = 500  # Logs compress about 30 to 1.
RATIO_GRACE = 64 * MIB  # Small files may be as repetitive as they like.
MAX_FILES = 1_000_000
MAX_LAYERS = 8  # A .tar.gz has two.

# Past this a file or a line is reported, and the others are kept.
MAX_OBJECT = 8 * MIB  # etcd takes 1.5 MiB.


class Refused(Exception):
    """The input as a whole can't be used. The message says why, and what to do."""

    def __init__(self, message: str, *causes: str) -> None:
        super().__init__("\n  ".join([message, *causes]))
        self.lines = [message, *causes]


class Broken(Exception):
    """A file can't be read any further. This isn't a ValueError, as parsers catch those."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.line = line


class NotAnObject(Broken):
    """A value is well formed, but is not an object."""


@dataclass
class Meter:
    """A meter counts what is read from disk and what it expands to, and enforces the limits."""

    on_read: Callable[[int], None] = lambda _: None
    read: int = 0
    expanded: int = 0
    files: int = 0

    def move_to(self, position: int) -> None:
        self.read = position
        self.on_read(position)

    def count_file(self) -> None:
        self.files += 1
        if self.files > MAX_FILES:
            raise Refused(f"The input holds over {MAX_FILES:,} files. Read it in parts.")

    def expanding(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """Yield decompressed chunks. Those past the ratio are held back until they prove allowed.

        Decompressing is far quicker than parsing, so a refusal then comes at once.
        """
        held: list[bytes] = []
        try:
            for chunk in chunks:
                self._count_expanded(len(chunk))
                held.append(chunk)
                if self.expanded <= MAX_RATIO * self.read:
                    yield from held
                    held.clear()
        except Broken:
            yield from held
            raise
        yield from held

    def _count_expanded(self, size: int) -> None:
        self.expanded += size
        if self.expanded > MAX_EXPANDED:
            raise Refused(f"The input expands to over {MAX_EXPANDED // GIB} GiB. Read it in parts.")
        if self.expanded > RATIO_GRACE + MAX_RATIO * self.read:
            raise Refused(
                f"The input expands to over {MAX_RATIO} times its size. "
                "If you trust it, unpack it and read the folder."
            )

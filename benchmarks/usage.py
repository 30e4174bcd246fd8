"""These functions read how much running processes and their databases have done so far."""

import os
import struct
from pathlib import Path


def family_of(pid: int) -> list[int]:
    """Return a process and all that it has started."""
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for file in lists for child in file.read_text().split()]
    return [pid, *(each for child in children for each in family_of(child))]


def cpu_seconds(pid: int) -> float:
    """Return the user and system time of a process and its children."""
    stats = (Path(f"/proc/{each}/stat").read_text().rpartition(")")[2] for each in family_of(pid))
    ticks = sum(int(field) for stat in stats for field in stat.split()[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")


def peak_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1000


class SqliteWrites:
    """This counts commits and bytes, from the header of the write-ahead log's index.

    The log starts again after a checkpoint, so call `read` every second or so.
    """

    def __init__(self, database: Path) -> None:
        self.index = database.with_name(f"{database.name}-shm")
        self.commits = self.bytes = 0
        self._last = self._header()

    def read(self) -> None:
        (commits, page_size, frames), (last_commits, _, last_frames) = self._header(), self._last
        self.commits += commits - last_commits
        self.bytes += page_size * (frames - last_frames if frames >= last_frames else frames)
        self._last = commits, page_size, frames

    def _header(self) -> tuple[int, ...]:
        with self.index.open("rb") as index:
            return struct.unpack("=8xI2xHI", index.read(20))

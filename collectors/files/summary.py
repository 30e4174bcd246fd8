"""What an ingest stored, found already there, and left out."""

import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

from collectors.files.limits import Broken
from collectors.subjects.file_kinds import Tally

MAX_PROBLEMS = 50
MAX_REASONS = 30
# A must-gather names a folder by its image's address and whole digest.
_IMAGE_FOLDER = re.compile(r"/[^/]*(sha256-[0-9a-f]{8})[0-9a-f]{56}")


@dataclass
class Skipped:
    count: int
    first: str  # the file in which it first happened


@dataclass
class Summary:
    tallies: dict[str, Tally] = field(default_factory=dict)
    skipped_files: dict[str, Skipped] = field(default_factory=dict)
    skipped_objects: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    more_problems: int = 0
    first_loss: str = ""  # the first problem that may have cost something that a subject wants
    captured_at: datetime | None = None
    dated_by: str = ""

    def count(self, title: str, tally: Tally) -> None:
        self.tallies.setdefault(_storable(title), Tally()).add(tally)

    def skip_file(self, name: str, reason: str) -> None:
        self.skipped_files.setdefault(reason, Skipped(0, _storable(name))).count += 1

    def skip_object(self, reason: str) -> None:
        reason = _storable(reason)
        if reason not in self.skipped_objects and len(self.skipped_objects) >= MAX_REASONS:
            reason = "other kinds that aren't used"
        self.skipped_objects[reason] += 1

    def report(self, name: str, broken: Broken, *, is_loss: bool = True) -> None:
        line = f", line {broken.line}" if broken.line else ""
        problem = f"{_storable(name)}{line}: {_storable(broken.cause)}"
        if is_loss and not self.first_loss:
            self.first_loss = problem
        if len(self.problems) < MAX_PROBLEMS:
            self.problems.append(problem)
        else:
            self.more_problems += 1

    @property
    def rows(self) -> list[tuple[str, int, int]]:
        """Each kind, with how many were stored and how many were already there."""
        return [(title, tally.stored, tally.known) for title, tally in self.tallies.items()]

    @property
    def capture(self) -> str:
        if not self.captured_at:
            return "Nothing in the input says when it was captured."
        return f"Captured {self.captured_at:%Y-%m-%d %H:%M:%S} UTC ({self.dated_by})."

    @property
    def skips(self) -> list[str]:
        """Everything that was left out on purpose, a line for each reason."""
        files = [
            f"{skipped.first}: {reason}"
            if skipped.count == 1
            else f"{_counted(skipped.count, 'file')}: {reason}"
            for reason, skipped in self.skipped_files.items()
        ]
        objects = [
            f"{_counted(count, 'object')}: {reason}"
            for reason, count in self.skipped_objects.most_common()
        ]
        by_subjects = [
            f"{_counted(count, 'record')}: {_storable(reason)}"
            for tally in self.tallies.values()
            for reason, count in tally.skipped.items()
            if count
        ]
        return files + objects + by_subjects

    @property
    def faults(self) -> list[str]:
        return self.problems + [f"and {self.more_problems:,} more"] * bool(self.more_problems)


def _storable(text: str) -> str:
    """A name from an archive may be of any length, and hold NUL or bytes that aren't text."""
    text = _IMAGE_FOLDER.sub(r"/…\1", text)
    if len(text) > 400:
        text = f"{text[:200]}…{text[-200:]}"
    return text.encode(errors="replace").decode().replace("\0", "?")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"

"""What an ingest stored, found already there, and left out."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

from collectors.files.limits import Broken
from collectors.registry import Tally

MAX_PROBLEMS = 50
MAX_REASONS = 30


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
    captured_at: datetime | None = None
    dated_by: str = ""

    def count(self, title: str, tally: Tally) -> None:
        self.tallies.setdefault(title, Tally()).add(tally)

    def skip_file(self, name: str, reason: str) -> None:
        self.skipped_files.setdefault(reason, Skipped(0, printable(name))).count += 1

    def skip_object(self, reason: str) -> None:
        reason = printable(reason)
        if reason not in self.skipped_objects and len(self.skipped_objects) >= MAX_REASONS:
            reason = "other kinds that aren't used"
        self.skipped_objects[reason] += 1

    def report(self, name: str, broken: Broken) -> None:
        if len(self.problems) >= MAX_PROBLEMS:
            self.more_problems += 1
        else:
            line = f", line {broken.line}" if broken.line else ""
            self.problems.append(f"{printable(name)}{line}: {printable(broken.cause)}")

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
            f"{count:,} of {title}: {printable(reason)}"
            for title, tally in self.tallies.items()
            for reason, count in tally.skipped.items()
            if count
        ]
        return files + objects + by_subjects

    @property
    def faults(self) -> list[str]:
        return self.problems + [f"and {self.more_problems:,} more"] * bool(self.more_problems)


def printable(text: str) -> str:
    """A name from an archive may hold terminal escapes, NUL or bytes that aren't text."""
    if len(text) > 400:
        text = f"{text[:200]}…{text[-200:]}"
    return "".join(char if char.isprintable() else "\ufffd" for char in text)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"

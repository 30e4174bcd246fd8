"""The summary tells a person what an ingest stored, found already there, and left out."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from collectors.files.limits import Broken
from collectors.formats.formatting import counted
from collectors.subjects.file_kinds import Tally

MAX_PROBLEMS = 50
MAX_REASONS = 30
# A must-gather names a folder by its image's address and whole digest.
_IMAGE_FOLDER = re.compile(r"/[^/]*(sha256-[0-9a-f]{8})[0-9a-f]{56}")


@dataclass
class SkippedFiles:
    count: int
    first_name: str


@dataclass
class Summary:
    tallies: dict[str, Tally] = field(default_factory=dict)
    skipped_files: dict[str, SkippedFiles] = field(default_factory=dict)
    skipped_objects: Counter[str] = field(default_factory=Counter)
    # Any sound input has such reasons for skipping, so they needn't be listed at first sight.
    routine_reasons: set[str] = field(default_factory=set)
    has_usable_objects: bool = False
    problems: list[str] = field(default_factory=list)
    more_problems: int = 0
    warnings: list[str] = field(default_factory=list)
    # These are the reasons of earlier reads in part, which this one didn't make up for.
    earlier_doubts: list[str] = field(default_factory=list)
    captured_at: datetime | None = None
    dated_by: str = ""

    def count(self, title: str, tally: Tally, repeats: int = 0) -> None:
        """Up to `repeats` of those that were known are known only from this same input."""
        self.has_usable_objects |= bool(tally.stored or tally.known)
        total = self.tallies.setdefault(storable(title), Tally())
        total.add(tally)
        if repeats := min(repeats, tally.known):
            total.known -= repeats
            self.skip_object(f"adds nothing to the rest of the input ({title})", repeats)

    def skip_file(self, name: str, reason: str, *, is_routine: bool = True) -> None:
        if is_routine:
            self.routine_reasons.add(reason)
        self.skipped_files.setdefault(reason, SkippedFiles(0, storable(name))).count += 1

    def skip_object(self, reason: str, count: int = 1, *, is_routine: bool = True) -> None:
        reason = storable(reason)
        if reason not in self.skipped_objects and len(self.skipped_objects) >= MAX_REASONS:
            reason = "other kinds that aren't used"
        if is_routine:
            self.routine_reasons.add(reason)
        self.skipped_objects[reason] += count

    def report(self, name: str, broken: Broken) -> str:
        """List a fault in a file, and return its description."""
        line = f", line {broken.line}" if broken.line else ""
        problem = f"{storable(name)}{line}: {storable(broken.cause)}"
        if len(self.problems) < MAX_PROBLEMS:
            self.problems.append(problem)
        else:
            self.more_problems += 1
        return problem

    @property
    def rows(self) -> list[tuple[str, int, int]]:
        """Return each kind that was used, with how many were stored and already there."""
        rows = [(title, tally.stored, tally.known) for title, tally in self.tallies.items()]
        return [row for row in rows if row[1] or row[2]] or rows

    @property
    def capture(self) -> str:
        if not self.captured_at:
            return "Nothing in the input says when it was captured."
        return f"Captured {self.captured_at:%Y-%m-%d %H:%M:%S} UTC ({self.dated_by})."

    @property
    def skips(self) -> list[str]:
        """Return a line for each reason why something was left out on purpose."""
        return [f"{what}: {why}" for what, why in self._skipped()]

    @property
    def notable_skips(self) -> list[str]:
        return [
            f"{what}: {why}" for what, why in self._skipped() if why not in self.routine_reasons
        ]

    def _skipped(self) -> Iterator[tuple[str, str]]:
        for why, files in self.skipped_files.items():
            yield files.first_name if files.count == 1 else counted(files.count, "file"), why
        for why, count in self.skipped_objects.most_common():
            yield counted(count, "object"), why
        for tally in self.tallies.values():
            for why, count in (+tally.skipped).items():
                yield counted(count, "record"), storable(why)

    @property
    def skip_totals(self) -> str:
        """Say in a few words how much `skips` lists."""
        by_subjects = sum(tally.skipped.total() for tally in self.tallies.values())
        totals = {
            "file": sum(skipped.count for skipped in self.skipped_files.values()),
            "object": self.skipped_objects.total() + by_subjects,
        }
        return " and ".join(counted(count, noun) for noun, count in totals.items() if count)

    @property
    def faults(self) -> list[str]:
        return self.problems + [f"and {self.more_problems:,} more"] * bool(self.more_problems)


def storable(text: str) -> str:
    """A name from an archive may be of any length, and hold NUL or bytes that aren't text."""
    text = _IMAGE_FOLDER.sub(r"/…\1", text)
    if len(text) > 400:
        text = f"{text[:200]}…{text[-200:]}"
    return text.encode(errors="replace").decode().replace("\0", "?")

"""This is the registry of subjects. Each subject's `apps.py` registers one `Subject` here.

The scheduler, `ingest`, the assessments and the pages read the registry, and import no subject.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from collectors.api.polling import Collector
from collectors.clusters.models import Cluster
from collectors.clusters.source_kinds import SOURCE_KINDS
from collectors.subjects.file_kinds import FileKind, LogKind
from collectors.subjects.judgement import Judgement

# A judge gets clusters that were loaded `with_sources`, and returns a judgement for each one's id.
Judge = Callable[[Sequence[Cluster]], Mapping[int, Judgement]]
# A pruner deletes one small batch of a cluster's rows from before a time, and returns how many.
# It is called in a transaction, again and again, until it returns 0.
Pruner = Callable[[Cluster, datetime], int]
# A sweeper deletes rows that belong to no one cluster. It yields after each short transaction.
Sweeper = Callable[[], Iterator[object]]


@dataclass(frozen=True, kw_only=True)
class Subject:
    """One area that Watchkeeper watches, such as events or policies."""

    # This is also the name of its folder, under both `collectors/` and `dashboard/`.
    name: str
    title: str
    # This heads its column on the fleet page. It has none if another subject's answer includes it.
    column: str = ""
    # Subjects are polled, stored and shown in the order of this number.
    position: int
    judge: Judge
    # This is false for a subject whose judge only gives a summary, and reports no problems.
    has_findings: bool = True
    collectors: Sequence[Collector] = ()
    # These are the sources of other subjects whose changes call for a new judgement too.
    also_reads: Collection[str] = ()
    # These are the names of the Django settings that the judge depends on.
    settings: Sequence[str] = ()
    file_kinds: Sequence[FileKind] = ()
    log_kinds: Sequence[LogKind] = ()
    pruners: Sequence[Pruner] = ()
    sweepers: Sequence[Sweeper] = ()

    @property
    def sources(self) -> list[str]:
        return [collector.name for collector in self.collectors]


subjects: dict[str, Subject] = {}
file_kinds: list[FileKind] = []
log_kinds: list[LogKind] = []
# What isn't a subject, such as uploads and sessions, adds to these two directly.
pruners: list[Pruner] = []
sweepers: list[Sweeper] = []


def subjects_with_findings() -> list[str]:
    return [name for name, subject in subjects.items() if subject.has_findings]


def register(subject: Subject) -> None:
    ordered = sorted([*subjects.values(), subject], key=lambda each: each.position)
    subjects.clear()
    subjects.update({each.name: each for each in ordered})
    SOURCE_KINDS.clear()
    SOURCE_KINDS.update({it.name: it for each in ordered for it in each.collectors})
    file_kinds[:] = [kind for each in ordered for kind in each.file_kinds]
    log_kinds.extend(subject.log_kinds)
    pruners.extend(subject.pruners)
    sweepers.extend(subject.sweepers)

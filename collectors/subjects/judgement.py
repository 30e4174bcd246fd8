"""A subject's judge returns these records: a one-line answer, and the problems behind it."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

from collectors.subjects.summary import Summary


class Severity(StrEnum):
    """How bad a problem is, worst first."""

    ERROR = "error"
    WARNING = "warning"
    INFO = "info"

    @property
    def rank(self) -> int:
        return list(Severity).index(self)


@dataclass(frozen=True)
class Problem:
    """One thing that is wrong. It is stored as a finding, which stays open while it is reported.

    The check, the object and `key` identify it, so none of them may hold wording or a count.
    """

    check: str
    kind: str
    namespace: str
    name: str
    _: KW_ONLY
    severity: Severity
    # Problems of one check that have the same title are shown as one row, across the fleet.
    title: str
    message: str
    fix: str
    # This is the address of the page that shows the evidence.
    url: str
    # This tells apart several problems that one check finds on one object.
    key: str = ""
    # A hub reports the problems of its managed clusters. This names the one that has the problem.
    managed_cluster: str = ""
    # This is when the problem began, if the evidence tells. Otherwise it is when it is first seen.
    since: datetime | None = None
    # These are the sources that show the problem. By default they are those of the judgement.
    sources: Sequence[str] | None = None
    # This is false if the judge knows of a reason, besides its sources, why this may be outdated.
    confirmed: bool = True
    # The subject's own pages and routes may keep more here, as JSON.
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Judgement:
    """The summary says what the stored data shows. Trust is applied to it when it is read."""

    summary: Summary
    problems: Sequence[Problem] = ()
    _: KW_ONLY
    # These are the sources that the summary rests on. By default they are all of the subject's.
    sources: Sequence[str] | None = None
    # This is when the answer may change with no new data, as when a window slides.
    valid_until: datetime | None = None
    # The subject's lists and metrics may keep numbers here, as JSON.
    figures: dict[str, Any] = field(default_factory=dict)
    # A finding that is no longer reported closes if its sources are trusted, and this agrees.
    can_close: Callable[[Problem], bool] = lambda problem: True
    # This writes the subject's own rollups, in the transaction that stores the assessment.
    store: Callable[[], object] = lambda: None

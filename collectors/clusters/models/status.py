"""This works out a source's state, from its last poll and the time that has passed since."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any, Protocol

import msgspec
from django.db import models
from django.utils import timezone

from collectors.clusters.models.quiet import QuietPoll
from collectors.clusters.source_kinds import SOURCE_KINDS, SourceKind


class State(models.TextChoices):
    PENDING = "pending", "Not polled yet"
    OK = "ok", "OK"
    NOT_INSTALLED = "not_installed", "Not installed"
    FORBIDDEN = "forbidden", "Not permitted"
    UNAUTHORIZED = "unauthorized", "Credentials refused"
    UNREACHABLE = "unreachable", "Unreachable"
    ERROR = "error", "Error"
    STALE = "stale", "Stale"

    @property
    def is_failure(self) -> bool:
        return self in (State.FORBIDDEN, State.UNAUTHORIZED, State.UNREACHABLE, State.ERROR)

    @property
    def is_answer(self) -> bool:
        """Return whether the cluster gave the data, or said that it lacks or denies it."""
        return self in (State.OK, State.NOT_INSTALLED, State.FORBIDDEN)


class PollSettings(Protocol):
    """The settings of a cluster that its sources' states depend on."""

    @property
    def poll_interval(self) -> int: ...
    @property
    def paused(self) -> bool: ...


# These are the columns of a source that its status is made from.
COLUMNS = ("name", "outcome", "error", "behind", "last_success", "seconds_taken", "empty_since")
# A source that has been empty for this long is polled as seldom as one that isn't installed.
LONG_EMPTY = timedelta(minutes=10)


class SourceStatus(msgspec.Struct, frozen=True):
    """A read-only view of a `Source`. A fleet has thousands, and models are slow to make."""

    name: str
    outcome: State
    # This is the outcome, or `stale` if that was a success which is too old or unfinished.
    state: State
    explanation: str
    is_overdue: bool
    overdue_at: datetime | None
    last_success: datetime | None
    seconds_taken: float | None

    @classmethod
    def of(
        cls, cluster: PollSettings, columns: Iterable[Any], quiet: QuietPoll | None = None
    ) -> "SourceStatus":
        name, outcome, explanation, behind, last_success, seconds, empty_since = columns
        state = outcome = State(outcome)
        if quiet:
            last_success = quiet.started if outcome == State.OK else last_success
            seconds = quiet.seconds
        interval = interval_of(cluster, name, state, last_success, empty_since)
        overdue_at = last_success and overdue_time(last_success, interval)
        is_overdue = overdue_at is not None and overdue_at <= timezone.now()
        if outcome == State.OK and (behind or is_overdue):
            state, explanation = State.STALE, _why_stale(cluster, is_overdue)
        return cls(name, outcome, state, explanation, is_overdue, overdue_at, last_success, seconds)

    @property
    def kind(self) -> SourceKind:
        return SOURCE_KINDS[self.name]


def interval_of(
    cluster: PollSettings,
    source: str,
    outcome: str,
    last_success: datetime | None,
    empty_since: datetime | None,
) -> int:
    """Return the seconds from one poll of a source to the next."""
    if outcome == State.NOT_INSTALLED:
        return min(5 * cluster.poll_interval, 1800)
    kind = SOURCE_KINDS[source]
    interval = min(max(kind.min_interval, cluster.poll_interval), kind.max_interval)
    if last_success and empty_since and last_success - empty_since >= LONG_EMPTY:
        return min(5 * interval, 1800)
    return interval


def overdue_time(read_at: datetime, interval: float) -> datetime:
    """Return the time at which data that was read at `read_at` becomes too old to trust."""
    return read_at + timedelta(seconds=3 * interval + 120)


def _why_stale(cluster: PollSettings, is_overdue: bool) -> str:
    if cluster.paused:
        return "Polling is paused."
    if is_overdue:
        return "No poll has finished lately. Is the worker running?"
    return "Behind: the last poll ran out of time or read fewer namespaces. The next carries on."

"""How a source is doing, by its last poll and the time that has passed since."""

from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Any

import msgspec
from django.db import models
from django.utils import timezone

from collectors import registry

if TYPE_CHECKING:
    from collectors.clusters.models.cluster import Cluster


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


# The columns of a source that its health follows from.
COLUMNS = ("name", "outcome", "error", "behind", "last_success", "seconds_taken")


class Health(msgspec.Struct, frozen=True):
    """What pages need of a `Source`. A fleet has thousands, and a model is slow to make."""

    name: str
    outcome: State
    state: State  # the outcome, unless that was a success which no longer tells the present
    explanation: str
    is_overdue: bool
    last_success: datetime | None
    seconds_taken: float | None

    @classmethod
    def of(cls, cluster: "Cluster", columns: Iterable[Any]) -> "Health":
        name, outcome, explanation, behind, last_success, seconds_taken = columns
        state = outcome = State(outcome)
        interval = interval_of(cluster, name, outcome)
        is_overdue = last_success is not None and is_long_ago(last_success, interval)
        if outcome == State.OK and (behind or is_overdue):
            state, explanation = State.STALE, _why_stale(cluster, is_overdue)
        return cls(name, outcome, state, explanation, is_overdue, last_success, seconds_taken)

    @property
    def kind(self) -> registry.SourceKind:
        return registry.sources[self.name]


def interval_of(cluster: "Cluster", source: str, outcome: str) -> int:
    """The seconds from one poll to the next."""
    if outcome == State.NOT_INSTALLED:
        return min(5 * cluster.poll_interval, 1800)
    kind = registry.sources[source]
    return min(max(kind.min_interval, cluster.poll_interval), kind.max_interval)


def is_long_ago(time: datetime, interval: int) -> bool:
    return (timezone.now() - time).total_seconds() > 3 * interval + 120


def _why_stale(cluster: "Cluster", is_overdue: bool) -> str:
    if cluster.paused:
        return "Polling is paused."
    if is_overdue:
        return "No poll has finished lately. Is the worker running?"
    return "Behind: the last poll ran out of time, and the next one carries on."

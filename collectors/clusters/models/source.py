"""A source is one thing that is polled on one cluster, with its own schedule, state and cursor."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.apps import apps
from django.db import models, transaction
from django.utils import timezone

from collectors.clusters.models.quiet import QuietPoll, quiet_poll_in
from collectors.clusters.models.status import (
    COLUMNS,
    SourceStatus,
    State,
    interval_of,
    overdue_time,
)
from collectors.clusters.source_kinds import SOURCE_KINDS, SourceKind
from collectors.jobs.job import unless_asked_again

# A quiet poll leaves these fields as they are.
_STATE = ("outcome", "error", "behind", "failures", "empty_since")
_TIMES = ("last_attempt", "last_success", "seconds_taken")


class SourceQuerySet(models.QuerySet["Source"]):
    @transaction.atomic(savepoint=False)
    def make_due(self) -> None:
        """Have these sources polled now, whatever their interval or back-off."""
        now, visits = timezone.now(), apps.get_model("clusters", "Visit").objects
        visits.filter(cluster__in=self.values("cluster")).update(due_at=now)
        self.update(due_at=now)

    def expect_namespaces(self, wanted: list[str], *, read: list[str]) -> None:
        """Mark these sources as behind if `wanted` goes beyond `read`. An empty list means all."""
        if read and not (wanted and set(wanted) <= set(read)):
            names = [name for name, kind in SOURCE_KINDS.items() if kind.namespaced]
            self.filter(name__in=names, outcome=State.OK).update(behind=True)


class Saved(NamedTuple):
    """This is what a source's row holds, which may be older than its latest quiet poll."""

    state: list[Any]
    cursor: dict[str, Any]
    due_at: datetime | None
    last_success: datetime | None


class Source(models.Model):
    """Read sources through `in_order` or `with_sources`, which add their latest quiet polls."""

    cluster = models.ForeignKey("Cluster", models.CASCADE, related_name="sources")
    name = models.CharField(max_length=40)
    due_at = models.DateTimeField(null=True, default=timezone.now, editable=False)
    outcome = models.CharField(max_length=16, choices=State, default=State.PENDING)
    error = models.TextField(default="")
    behind = models.BooleanField(default=False)
    failures = models.PositiveIntegerField(default=0)
    cursor = models.JSONField(default=dict)
    last_attempt = models.DateTimeField(null=True)
    last_success = models.DateTimeField(null=True)
    seconds_taken = models.FloatField(null=True)
    # No poll has found an object since this time. It is set only if the kind rests when empty.
    empty_since = models.DateTimeField(null=True)

    objects = SourceQuerySet.as_manager()
    saved: Saved

    class Meta:
        constraints = [models.UniqueConstraint("cluster", "name", name="one_source")]

    def __str__(self) -> str:
        return f"cluster={self.cluster} source={self.name}"

    @property
    def kind(self) -> SourceKind:
        return SOURCE_KINDS[self.name]

    @property
    def interval(self) -> timedelta:
        times = self.last_success, self.empty_since
        return timedelta(seconds=interval_of(self.cluster, self.name, self.outcome, *times))

    @property
    def status(self) -> SourceStatus:
        return SourceStatus.of(self.cluster, (getattr(self, column) for column in COLUMNS))

    @property
    def state(self) -> State:
        return self.status.state

    @property
    def explanation(self) -> str:
        return self.status.explanation

    @property
    def is_busy(self) -> bool:
        """Return whether it is being polled, or is waiting for a worker."""
        return self.due_at is not None and self.due_at <= timezone.now()

    @property
    def is_in_routine(self) -> bool:
        """Return whether it is well, and is due only because its interval has passed."""
        is_well = self.state in (State.OK, State.NOT_INSTALLED)
        return is_well and self.last_attempt is not None and self.due_at == self._usual_due()

    def was_out_since(self, read_at: datetime | None) -> bool:
        """Whether a part that was last read then has missed polls, by failure or by silence."""
        if read_at is None:
            return False
        failed = self.failures > 0 and self.last_attempt is not None and read_at < self.last_attempt
        return failed or overdue_time(read_at, self.interval.total_seconds()) <= timezone.now()

    def catch_up_with(self, quiet: QuietPoll | None) -> None:
        """Bring a source that was just loaded up to its latest poll."""
        self.saved = Saved(self._state_values(), self.cursor, self.due_at, self.last_success)
        if quiet:
            self.cursor = quiet.carry_forward(self.cursor, self.last_success)
            self.last_attempt, self.seconds_taken = quiet.started, quiet.seconds
            if self.outcome == State.OK:
                self.last_success = quiet.started
            # A later time in the row means that someone has asked for a poll since.
            if self.due_at and self.due_at < quiet.started:
                self.due_at = self._usual_due()

    def is_described_by(self, quiet: QuietPoll) -> bool:
        """Return whether the saved row and this note would give the source as it is now."""
        saved = self.saved
        return (
            saved.state == self._state_values()
            and saved.due_at is not None
            and saved.due_at < quiet.started
            and self.cursor == quiet.carry_forward(saved.cursor, saved.last_success)
        )

    def save_cursor(self) -> None:
        Source.objects.filter(pk=self.pk).update(cursor=self.cursor)
        self.saved = self.saved._replace(cursor=self.cursor)

    def save_result(self) -> None:
        """Write what a poll changed. If another poll was asked for meanwhile, it stays due."""
        fields = {name: getattr(self, name) for name in (*_STATE, *_TIMES, "cursor")}
        due_at = unless_asked_again(self.saved.due_at, self.due_at)
        Source.objects.filter(pk=self.pk).update(due_at=due_at, **fields)

    def _state_values(self) -> list[Any]:
        return [getattr(self, name) for name in _STATE]

    def _usual_due(self) -> datetime | None:
        return self.last_attempt and self.last_attempt + self.interval


def in_order(rows: SourceQuerySet) -> list[Source]:
    """Return one cluster's sources as of their latest polls, in the order that is shown."""
    loaded = list(rows.annotate(notes=models.F("cluster__visit__quiet")))
    return catch_up(loaded, vars(loaded[0])["notes"] if loaded else None)


def catch_up(rows: Iterable[Source], notes: dict[str, Any] | None) -> list[Source]:
    """Do as `in_order` does, for sources and notes that have already been loaded."""
    by_name = {source.name: source for source in rows}
    sources = [by_name[name] for name in SOURCE_KINDS if name in by_name]
    for source in sources:
        source.catch_up_with(quiet_poll_in(notes, source.name))
    return sources

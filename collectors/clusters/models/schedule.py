"""The jobs that keep clusters' data fresh. What each does is imported late, as it needs models."""

from collections import Counter
from datetime import datetime, timedelta
from typing import Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from collectors import registry
from collectors.jobs import Job

POLLS_AT_ONCE = 3  # for each cluster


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


class Source(Job):
    """One thing that is polled on one cluster."""

    cluster = models.ForeignKey("Cluster", models.CASCADE, related_name="sources")
    name = models.CharField(max_length=40)
    outcome = models.CharField(max_length=16, choices=State, default=State.PENDING)
    error = models.TextField(default="")
    behind = models.BooleanField(default=False)
    failures = models.PositiveIntegerField(default=0)
    cursor = models.JSONField(default=dict)
    last_attempt = models.DateTimeField(null=True)
    last_success = models.DateTimeField(null=True)
    seconds_taken = models.FloatField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint("cluster", "name", name="one_source")]

    def __str__(self) -> str:
        return f"cluster={self.cluster} source={self.name}"

    def run(self) -> None:
        from collectors.clusters.polling import poll_source

        poll_source(self)

    @property
    def kind(self) -> registry.SourceKind:
        return registry.sources[self.name]

    @property
    def interval(self) -> timedelta:
        seconds = max(self.kind.min_interval, self.cluster.poll_interval)
        if self.outcome == State.NOT_INSTALLED:
            return timedelta(seconds=min(5 * self.cluster.poll_interval, 1800))
        return timedelta(seconds=min(seconds, self.kind.max_interval))

    @property
    def is_overdue(self) -> bool:
        return self.last_success is not None and self._is_long_ago(self.last_success)

    def was_out_since(self, read_at: datetime | None) -> bool:
        """Whether a part that was last read then has missed polls, by failure or by silence."""
        if read_at is None:
            return False
        failed = self.failures > 0 and self.last_attempt is not None and read_at < self.last_attempt
        return failed or self._is_long_ago(read_at)

    def _is_long_ago(self, time: datetime) -> bool:
        return timezone.now() - time > 3 * self.interval + timedelta(minutes=2)

    @property
    def state(self) -> State:
        """The last poll's outcome, unless that was a success which no longer tells the present."""
        if self.outcome == State.OK and (self.behind or self.is_overdue):
            return State.STALE
        return State(self.outcome)

    @property
    def explanation(self) -> str:
        if self.state != State.STALE:
            return self.error
        if self.cluster.paused:
            return "Polling is paused."
        if self.is_overdue:
            return "No poll has finished lately. Is the worker running?"
        return "Behind: the last poll ran out of time, and the next one carries on."

    @classmethod
    def due(cls) -> models.QuerySet[Self]:
        # By subquery: with a join, PostgreSQL wouldn't recheck the lease when two claims race.
        paused = cls.objects.filter(cluster__paused=True).values("cluster")
        return super().due().filter(name__in=registry.sources).exclude(cluster__in=paused)

    @classmethod
    def to_enqueue(cls) -> list[int]:
        """A cluster gets a few worker threads, and just one until it is known to answer.

        So clusters that hang can't take every thread from those that don't. Sources that last
        got no answer share one thread of their own, so they can't hold up the others either.
        """
        waiting = cls.due().filter(queued_at=None).order_by("due_at", "pk")
        candidates = list(waiting.values_list("pk", "cluster", "outcome", "name"))
        if not candidates:
            return []
        running = cls.objects.filter(Q(queued_at__isnull=False) | Q(lease_until__gt=timezone.now()))
        taken = Counter(
            (cluster, outcome == State.UNREACHABLE)
            for cluster, outcome in running.values_list("cluster", "outcome")
        )
        silent = cls.objects.filter(name="version", outcome__in=[State.PENDING, State.UNREACHABLE])
        doubted = set(silent.values_list("cluster", flat=True))
        candidates.sort(key=lambda row: row[1] in doubted or not registry.sources[row[3]].urgent)
        chosen = []
        for pk, cluster, outcome, _ in candidates:
            hung = outcome == State.UNREACHABLE
            if taken[cluster, hung] < (1 if hung or cluster in doubted else POLLS_AT_ONCE):
                taken[cluster, hung] += 1
                chosen.append(pk)
        return chosen


class ConnectionTest(Job):
    """The latest "Test connection" of a cluster. Unlike a poll, it runs while paused."""

    cluster = models.OneToOneField("Cluster", models.CASCADE, related_name="connection_test")
    outcome = models.CharField(max_length=16, choices=State, default=State.PENDING)
    message = models.TextField(default="")
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"cluster={self.cluster} connection test"

    def run(self) -> None:
        from collectors.clusters.polling import try_connection

        try_connection(self)


class Upkeep(Job):
    """The one row that schedules retention, and the removal of deleted clusters' rows."""

    def __str__(self) -> str:
        return "upkeep"

    def run(self) -> None:
        from collectors.clusters.upkeep import run_upkeep

        run_upkeep(self)

    @classmethod
    def request(cls) -> None:
        cls.objects.update_or_create(pk=1, defaults={"due_at": timezone.now()})

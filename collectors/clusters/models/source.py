"""A source: one thing that is polled on one cluster, and the job that schedules its polls."""

from collections import Counter
from datetime import datetime, timedelta
from typing import Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from collectors.clusters.models.status import (
    COLUMNS,
    SourceStatus,
    State,
    interval_of,
    overdue_time,
)
from collectors.clusters.source_kinds import SOURCE_KINDS, SourceKind
from collectors.jobs.job import Job

POLLS_AT_ONCE = 3  # for each cluster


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

    @property
    def kind(self) -> SourceKind:
        return SOURCE_KINDS[self.name]

    @property
    def interval(self) -> timedelta:
        return timedelta(seconds=interval_of(self.cluster, self.name, self.outcome))

    @property
    def status(self) -> SourceStatus:
        return SourceStatus.of(self.cluster, (getattr(self, column) for column in COLUMNS))

    def was_out_since(self, read_at: datetime | None) -> bool:
        """Whether a part that was last read then has missed polls, by failure or by silence."""
        if read_at is None:
            return False
        failed = self.failures > 0 and self.last_attempt is not None and read_at < self.last_attempt
        interval = interval_of(self.cluster, self.name, self.outcome)
        return failed or overdue_time(read_at, interval) <= timezone.now()

    @property
    def state(self) -> State:
        return self.status.state

    @property
    def explanation(self) -> str:
        return self.status.explanation

    @classmethod
    def due(cls) -> models.QuerySet[Self]:
        # By subquery: with a join, PostgreSQL wouldn't recheck the lease when two claims race.
        paused = cls.objects.filter(cluster__paused=True).values("cluster")
        return super().due().filter(name__in=SOURCE_KINDS).exclude(cluster__in=paused)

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
        candidates.sort(key=lambda row: row[1] in doubted or not SOURCE_KINDS[row[3]].urgent)
        chosen = []
        for pk, cluster, outcome, _ in candidates:
            hung = outcome == State.UNREACHABLE
            if taken[cluster, hung] < (1 if hung or cluster in doubted else POLLS_AT_ONCE):
                taken[cluster, hung] += 1
                chosen.append(pk)
        return chosen

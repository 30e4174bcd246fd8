"""A source is one thing that is polled on one cluster. Its row is also the job that polls it."""

from datetime import datetime, timedelta
from typing import Self

from django.apps import apps
from django.db import models
from django.db.models import Q
from django.utils import timezone

from collectors.clusters.models.poll_queue import sources_to_enqueue
from collectors.clusters.models.status import (
    COLUMNS,
    SourceStatus,
    State,
    interval_of,
    overdue_time,
)
from collectors.clusters.source_kinds import SOURCE_KINDS, SourceKind
from collectors.jobs.job import Job


class Source(Job):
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
        # `poll_queue` reads the sources through these, at every tick of beat.
        indexes = [
            models.Index(fields=["due_at", "id", "cluster", "outcome"], name="source_by_due"),
            models.Index(fields=["name", "due_at", "id", "cluster"], name="source_by_name_and_due"),
            models.Index(fields=["name", "outcome", "cluster"], name="source_by_outcome"),
            models.Index(
                fields=["queued_at"], condition=Q(queued_at__isnull=False), name="source_queued"
            ),
            models.Index(
                fields=["lease_until"], condition=Q(lease_until__isnull=False), name="source_held"
            ),
        ]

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
        paused = apps.get_model("clusters", "Cluster").objects.filter(paused=True)
        return super().due().filter(name__in=SOURCE_KINDS).exclude(cluster__in=paused)

    @classmethod
    def to_enqueue(cls) -> list[int]:
        return sources_to_enqueue()

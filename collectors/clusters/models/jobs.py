"""The jobs other than polls that a person can ask for: a connection test, and upkeep."""

from django.db import models
from django.utils import timezone

from collectors.clusters.models.status import State
from collectors.jobs.job import Job


class ConnectionTest(Job):
    """The latest "Test connection" of a cluster. Unlike a poll, it runs while paused."""

    cluster = models.OneToOneField("Cluster", models.CASCADE, related_name="connection_test")
    outcome = models.CharField(max_length=16, choices=State, default=State.PENDING)
    message = models.TextField(default="")
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"cluster={self.cluster} connection test"


class Upkeep(Job):
    """The one row that schedules retention, and the removal of deleted clusters' rows."""

    def __str__(self) -> str:
        return "upkeep"

    @classmethod
    def request(cls) -> None:
        cls.objects.update_or_create(pk=1, defaults={"due_at": timezone.now()})

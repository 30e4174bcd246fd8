"""A connection test is a job that tries a cluster's settings, whether saved or only typed."""

from collections.abc import Iterable, Iterator
from datetime import timedelta

from django.db import models
from django.utils import timezone

from collectors.clusters.models.source import Source
from collectors.clusters.models.status import State
from collectors.jobs.job import Job
from collectors.storage.deleting import delete_batch

RESULT_LIFETIME = timedelta(minutes=10)


class ConnectionTest(Job):
    """This is one press of "Test connection". Unlike a poll, it runs while a cluster is paused.

    A test of saved settings has a `cluster`. A test of typed ones has a `draft` until it ends.
    """

    cluster = models.OneToOneField(
        "Cluster", models.CASCADE, null=True, related_name="connection_test"
    )
    # These are the fields of an unsaved Cluster, so its secrets are encrypted here too.
    draft = models.JSONField(null=True)
    outcome = models.CharField(max_length=16, choices=State, default=State.PENDING)
    message = models.TextField(default="")
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"cluster={self.cluster or '(unsaved)'} connection test"

    @classmethod
    def request(cls, cluster: models.Model) -> "ConnectionTest":
        """Ask a worker to test the cluster's saved settings."""
        return cls.objects.update_or_create(cluster=cluster, defaults={"due_at": timezone.now()})[0]

    def is_current(self, sources: Iterable[Source]) -> bool:
        """Return whether it is running, or has a recent result that no later poll contradicts."""
        if self.is_busy or self.finished_at is None:
            return self.is_busy
        later = [it for it in sources if it.last_attempt and it.last_attempt > self.finished_at]
        is_recent = timezone.now() - self.finished_at < RESULT_LIFETIME
        return is_recent and not any(map(self._is_contradicted_by, later))

    def _is_contradicted_by(self, source: Source) -> bool:
        """The test reads events. Any other source speaks only to whether it could connect."""
        could_not_connect = source.outcome in (State.UNAUTHORIZED, State.UNREACHABLE)
        return source.outcome != self.outcome and (source.name == "events" or could_not_connect)


def sweep_connection_tests() -> Iterator[None]:
    old = ConnectionTest.objects.filter(finished_at__lt=timezone.now() - RESULT_LIFETIME)
    while delete_batch(old.filter(due_at=None)):
        yield

"""A heartbeat records that beat and the workers are running."""

from datetime import datetime, timedelta

from django.db import models
from django.utils import timezone

from collectors.jobs.job import Job

EVERY = timedelta(seconds=10)
SILENT_AFTER = timedelta(seconds=60)


class Heartbeat(Job):
    """The one row that shows background work going on. As a job, it proves the broker too."""

    beat_at = models.DateTimeField(default=timezone.now)
    worker_at = models.DateTimeField(default=timezone.now)

    class Meta:
        # The table belongs to that app's migrations, and keeps its released name.
        app_label = "clusters"
        db_table = "clusters_pulse"

    def __str__(self) -> str:
        return "heartbeat"

    def run(self) -> None:
        now = timezone.now()
        self.finish(now + EVERY, worker_at=now)

    @classmethod
    def record_beat(cls) -> None:
        cls.objects.update_or_create(pk=1, defaults={"beat_at": timezone.now()})

    @classmethod
    def is_worker_running(cls) -> bool:
        return any(not heartbeat.workers_stopped for heartbeat in cls.objects.all())

    @property
    def beat_stopped(self) -> bool:
        return _is_long_ago(self.beat_at)

    @property
    def workers_stopped(self) -> bool:
        return _is_long_ago(self.worker_at)


def _is_long_ago(time: datetime) -> bool:
    return timezone.now() - time > SILENT_AFTER

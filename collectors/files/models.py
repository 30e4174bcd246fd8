"""An upload is a job that has the worker read some files into a cluster."""

import uuid
from pathlib import Path

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.jobs.job import Job


class Upload(Job):
    """An upload's files wait for a worker. Afterwards the row tells what became of them."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    key = models.UUIDField(default=uuid.uuid4, unique=True)
    # On disk the files have numbers in place of these names.
    file_names = models.JSONField(default=list)

    cluster_name = models.CharField(max_length=100)
    version = models.CharField(max_length=100, default="")
    captured_at = models.DateTimeField(null=True)
    is_sample = models.BooleanField(default=False)
    labels = models.JSONField(default=dict)
    # These are ids and not a relation, so that deleting a group can't open the snapshot to all.
    group_ids = models.JSONField(default=list)

    attempts = models.PositiveIntegerField(default=0)
    stage = models.CharField(max_length=20, default="")
    percent = models.PositiveIntegerField(default=0)

    finished_at = models.DateTimeField(null=True)
    cluster = models.ForeignKey(Cluster, models.CASCADE, null=True, related_name="+")
    report = models.JSONField(default=dict)
    # This holds a message, and then its causes.
    refusal = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"cluster={self.cluster_name} upload={self.pk}"

    @property
    def folder(self) -> Path:
        return Path(settings.UPLOAD_DIR, self.key.hex)

    def path(self, number: int) -> Path:
        return self.folder / str(number)

    @classmethod
    def to_enqueue(cls) -> list[int]:
        """Run one at a time, as reading is all CPU and the other threads are for polls."""
        running = cls.objects.filter(Q(queued_at__isnull=False) | Q(lease_until__gt=timezone.now()))
        waiting = super().to_enqueue()
        return [] if waiting and running.exists() else waiting[:1]

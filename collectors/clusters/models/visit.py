"""A visit polls those of a cluster's sources that are due. Its row is the job that does so."""

from collections.abc import Iterable
from typing import Self

from django.apps import apps
from django.db import models

from collectors.clusters.models.poll_queue import visits_to_enqueue
from collectors.clusters.models.quiet import QuietPoll
from collectors.clusters.models.source import Source, catch_up
from collectors.clusters.models.status import State
from collectors.jobs.job import Job

UNANSWERED = (State.UNREACHABLE, State.UNAUTHORIZED)


class Visit(Job):
    """It is due when the first of its sources is.

    No column that a visit writes has an index, so that each write changes only one page.
    """

    cluster = models.OneToOneField("Cluster", models.CASCADE, related_name="visit")
    # This is true if the last poll of the version couldn't connect or sign in.
    is_unanswered = models.BooleanField(default=False)
    # The next source turns stale at this time, and the cluster must then be assessed again.
    stale_at = models.DateTimeField(null=True)
    # This holds a `QuietPoll` for each source whose last poll didn't write its own row.
    quiet = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"cluster={self.cluster} visit"

    def load_sources(self) -> list[Source]:
        return catch_up(self.cluster.sources.all(), self.quiet)

    def note_quiet(self, source: str, quiet: QuietPoll | None) -> None:
        if quiet:
            self.quiet[source] = quiet
        else:
            self.quiet.pop(source, None)

    @staticmethod
    def request(cluster_ids: Iterable[int]) -> None:
        """Make a visit of each of these clusters due now. The first request adds its row."""
        Visit.objects.bulk_create(
            [Visit(cluster_id=pk) for pk in cluster_ids],
            update_conflicts=True,
            update_fields=["due_at"],
            unique_fields=["cluster"],
            batch_size=500,
        )

    @classmethod
    def due(cls) -> models.QuerySet[Self]:
        # By subquery: with a join, PostgreSQL wouldn't recheck the lease when two claims race.
        paused = apps.get_model("clusters", "Cluster").objects.filter(paused=True)
        return super().due().exclude(cluster__in=paused)

    @classmethod
    def to_enqueue(cls) -> list[int]:
        return visits_to_enqueue()

"""These models hold a template's events and messages, and the spans and episodes they make."""

from typing import Self

from django.db import models

from collectors.clusters.models import Cluster
from collectors.fields import MomentField

# This is the cause of a file's entry that only repeats the one before it. It counts as no event,
# unless a file from between the two turns up and says something else.
UNCHANGED = ""


class EventQuerySet(models.QuerySet["ComplianceEvent"]):
    def reported(self) -> Self:
        return self.exclude(cause=UNCHANGED)


class ComplianceEvent(models.Model):
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+", db_index=False)
    template = models.ForeignKey("Template", models.CASCADE, related_name="events", db_index=False)
    time = MomentField()
    message = models.ForeignKey("Message", models.CASCADE, related_name="events")
    cause = models.CharField(max_length=12)
    # If events may be missing just before this one, this is the earliest time that they may have.
    unseen_since = MomentField(null=True)

    objects = EventQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint("template", "time", "message", name="one_compliance_event")
        ]
        # This has every column that events are counted by, so that the rows needn't be read.
        indexes = [
            models.Index(
                fields=["cluster", "time", "template", "cause", "message"],
                name="compliance_event_time",
            )
        ]

    def __str__(self) -> str:
        return f"{self.cause} at {self.time}"


class Span(models.Model):
    """A span is a time that a template spent in one state, or in which its state wasn't seen."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    template = models.ForeignKey("Template", models.CASCADE, related_name="spans", db_index=False)
    kind = models.CharField(max_length=12)
    start = MomentField()
    end = MomentField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint("template", "kind", "start", name="one_span")]
        indexes = [models.Index(fields=["cluster", "kind", "end"], name="span_end")]

    def __str__(self) -> str:
        return f"{self.kind} from {self.start}"


class Episode(models.Model):
    """An episode is a flood or a flap. It is going on while `end` lies ahead."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    template = models.ForeignKey(
        "Template", models.CASCADE, related_name="episodes", db_index=False
    )
    kind = models.CharField(max_length=5)
    start = MomentField()
    last = MomentField()
    end = MomentField()
    count = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint("template", "kind", "start", name="one_episode")]
        indexes = [models.Index(fields=["end"], name="episode_end")]

    def __str__(self) -> str:
        return f"{self.kind} from {self.start}"


class Checkpoint(models.Model):
    """A checkpoint saves a tracker after the events up to `time`. A replay can start from it."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    template = models.ForeignKey(
        "Template", models.CASCADE, related_name="checkpoints", db_index=False
    )
    time = MomentField()
    tracker = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint("template", "time", name="one_checkpoint")]

    def __str__(self) -> str:
        return f"checkpoint at {self.time}"


class Message(models.Model):
    """A message is a distinct text with its fingerprint. Its key digests the cluster and text."""

    id = models.BigIntegerField(primary_key=True)
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    # This is a digest of the text alone, so it breaks ties in the same way on every cluster.
    digest = models.BigIntegerField()
    gist = models.BigIntegerField()
    rules = models.BigIntegerField()
    detail = models.BigIntegerField()
    fingerprint = models.TextField()
    # This is the `FINGERPRINT_VERSION` that made the four columns above.
    rules_version = models.SmallIntegerField(default=1)
    text = models.TextField()

    def __str__(self) -> str:
        return self.text


class Availability(models.Model):
    """This records that a managed cluster was available to its hub, or wasn't, from `since` on."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    name = models.CharField(max_length=253)
    since = MomentField()
    available = models.BooleanField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                "cluster", "name", "since", "available", name="one_availability"
            )
        ]

    def __str__(self) -> str:
        return f"{self.name} from {self.since}"

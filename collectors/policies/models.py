"""Compliance history. Events come first, so that a deleted cluster's go before what they refer to.

Holders, templates and messages have a digest of their identity as their key, so a batch is
written without asking the database for IDs.
"""

from typing import Self

from django.db import models

from collectors.clusters.models import Cluster
from collectors.fields import MomentField, NameField
from collectors.policies.records import Status

# The cause of a sighting in a file that says what the one before it said. It is no event, but
# becomes one if a file from between the two says something else.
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
    # Set if events may be missing just before this one: the earliest that they could be.
    unseen_since = MomentField(null=True)

    objects = EventQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint("template", "time", "message", name="one_compliance_event")
        ]
        # With every column that the churn table counts by, so that it needn't read the rows.
        indexes = [
            models.Index(
                fields=["cluster", "time", "template", "cause", "message"],
                name="compliance_event_time",
            )
        ]

    def __str__(self) -> str:
        return f"{self.cause} at {self.time}"


class Span(models.Model):
    """A time that a template spent in one state, or in which its state was not seen."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    template = models.ForeignKey("Template", models.CASCADE, related_name="spans", db_index=False)
    kind = models.CharField(max_length=12)
    start = MomentField()
    end = MomentField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint("template", "kind", "start", name="one_span")]

    def __str__(self) -> str:
        return f"{self.kind} from {self.start}"


class Episode(models.Model):
    """A flood or a flap. It is going on while `end` lies ahead."""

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

    def __str__(self) -> str:
        return f"{self.kind} from {self.start}"


class Template(models.Model):
    """What has a history: a replica's template, a Subscription, a constraint, or a report's rule
    on one resource."""

    id = models.BigIntegerField(primary_key=True)
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    holder = models.ForeignKey("Holder", models.CASCADE, related_name="templates")
    origin = models.CharField(max_length=12)
    managed_cluster = NameField()  # empty where the object describes the cluster it was read from
    policy = NameField()
    name = NameField()
    kind = models.TextField()
    severity = models.CharField(max_length=8)
    standards = models.TextField()  # one to a line
    targets = models.TextField()  # one to a line
    enforcing = models.BooleanField()
    state = models.CharField(max_length=12)
    version = models.TextField()  # of the holder, when it last had this template
    seen_at = MomentField()
    gone = models.BooleanField(default=False)
    message = models.ForeignKey("Message", models.SET_NULL, null=True, related_name="latest_of")
    fault = models.TextField()
    fault_since = MomentField(null=True)
    tracker = models.TextField()

    def __str__(self) -> str:
        return f"{self.policy}/{self.name}"

    def describe(self, status: Status, holder: "Holder", version: str) -> None:
        """Take on what this version of its holder says, which may not be the holder's newest."""
        self.holder_id, self.version, self.gone = holder.pk, version, version != holder.version
        self.managed_cluster, self.policy = status.managed_cluster, status.policy
        self.name, self.kind, self.state = status.template, status.kind, status.state
        self.severity, self.enforcing = status.severity, status.enforcing
        self.standards, self.targets = "\n".join(status.standards), "\n".join(status.targets)


class Holder(models.Model):
    """An object that was read: a Policy replica, a Subscription, a report or a constraint."""

    id = models.BigIntegerField(primary_key=True)
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    group = models.TextField()
    kind = models.TextField()
    namespace = NameField()
    uid = models.TextField()
    created = MomentField(null=True)
    recreated = models.BooleanField(default=False)
    version = models.TextField()  # sorts later for a newer version of the object
    seen_at = MomentField()

    def __str__(self) -> str:
        return f"{self.kind} {self.uid}"


class Message(models.Model):
    """Each distinct text, once, with what `fingerprint` made of it."""

    id = models.BigIntegerField(primary_key=True)
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    digest = models.BigIntegerField()  # of the text alone, so it breaks ties alike on all clusters
    gist = models.BigIntegerField()
    rules = models.BigIntegerField()
    detail = models.BigIntegerField()
    fingerprint = models.TextField()
    text = models.TextField()  # last, so that SQLite reads the others without it

    def __str__(self) -> str:
        return self.text


class Availability(models.Model):
    """From `since` on, a hub could, or could not, hear from one of its managed clusters."""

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

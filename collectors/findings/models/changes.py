"""This model holds one dated transition of one object."""

from enum import IntEnum, StrEnum

from django.db import models
from django.db.models import Q

from collectors.clusters.models import Cluster
from collectors.fields import MomentField, NameField

MAX_MESSAGE = 1000


class Lane(StrEnum):
    """The lanes are in the order in which the timeline draws them."""

    VERSION = "version"
    OPERATORS = "operators"
    POOLS = "pools"
    NODES = "nodes"
    CONTAINERS = "containers"
    ALERTS = "alerts"
    POLICIES = "policies"
    WARNINGS = "warnings"
    FINDINGS = "findings"


class ChangeTone(IntEnum):
    """How things stand after a change. Its text is the stylesheet's class."""

    NONE = 0
    OK = 1
    BUSY = 2  # Something is being rolled out.
    WARN = 3
    BAD = 4

    def __str__(self) -> str:
        return self.name.lower()


class Change(models.Model):
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="changes", db_index=False)
    # This is a digest that all the changes of one thing share, such as one condition of one node.
    series = models.BigIntegerField()
    time = MomentField()
    # The state ended at this time. It is `time` for a moment, and `NEVER` while the state holds.
    until = MomentField()
    # This is the latest time that the object itself gave for it, if it gave any.
    reported_at = MomentField(null=True)
    # This is false for a row that only remembers a value, such as a node's first boot ID.
    is_transition = models.BooleanField(default=True)
    is_polled = models.BooleanField(default=False)

    lane = models.CharField(max_length=12)
    kind = NameField()
    namespace = NameField(default="")
    name = NameField()
    what = NameField()
    before = models.TextField(null=True)  # noqa: DJ001
    after = models.TextField()
    message = models.TextField(default="")
    tone = models.SmallIntegerField(default=ChangeTone.NONE.value)
    # This names the node that the object was on.
    node = NameField(default="")
    # A hub reports its managed clusters' changes. This names the one that changed.
    managed_cluster = NameField(default="")
    # This is the address of the evidence, where that isn't the object's story.
    url = models.TextField(default="")

    class Meta:
        indexes = [
            models.Index(fields=["time", "id"], name="change_in_order"),
            models.Index(fields=["cluster", "time", "id"], name="change_by_cluster"),
            models.Index(fields=["cluster", "until"], name="change_by_end"),
            models.Index(fields=["series", "until"], name="change_by_series"),
            models.Index(
                fields=["cluster", "managed_cluster", "until"],
                condition=~Q(managed_cluster=""),
                name="change_on_hub",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.name}: {self.what} {self.after}"

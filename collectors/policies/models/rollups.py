"""These models let a list count without reading every event. `rollups/` maintains them."""

from django.db import models

from collectors.clusters.models import Cluster
from collectors.fields import MomentField, NameField


class Membership(models.Model):
    """A membership names a cluster's rollup group, and the facts that it was counted by."""

    cluster = models.OneToOneField(
        Cluster, models.CASCADE, primary_key=True, related_name="policy_membership"
    )
    # Clusters share a group if the same people see them, and they have the same kind of clock.
    group = models.BigIntegerField()
    # A large cluster is counted a second time, in a group of its own.
    own_group = models.BigIntegerField(null=True)
    # This is a snapshot's present. It is null if the cluster's present is the real time.
    captured_at = MomentField(null=True)
    retention_days = models.PositiveIntegerField()
    # This is a digest of the rules, and of the cluster's place on its hub.
    basis = models.BigIntegerField()
    is_trusted = models.BooleanField()

    class Meta:
        indexes = [models.Index(fields=["group", "retention_days"], name="membership_group")]

    def __str__(self) -> str:
        return f"group {self.group}"


class Rollup(models.Model):
    """A rollup is one count for a policy, over a group of clusters, in one bucket of time."""

    group = models.BigIntegerField()
    # If this isn't 0, the same replicas are counted in that group too, from their better copies.
    duplicate_group = models.BigIntegerField()
    bucket = models.BigIntegerField()
    policy_key = models.BigIntegerField()
    # `rollups/measures.py` lists what is counted.
    measure = NameField()
    count = models.BigIntegerField()
    # This sums the microseconds from the start of the bucket to each thing that was counted.
    offset = models.BigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                "group", "duplicate_group", "bucket", "policy_key", "measure", name="one_rollup"
            )
        ]

    def __str__(self) -> str:
        return f"{self.measure}: {self.count}"


class Contribution(models.Model):
    """This is what one replica added to the rollups for one day, kept so it can be subtracted."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    replica_key = models.BigIntegerField()
    day = models.BigIntegerField()
    policy_key = models.BigIntegerField()
    duplicate_group = models.BigIntegerField()
    # This is a JSON list of [bucket, measure, count, offset].
    counts = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint("replica_key", "day", name="one_contribution")]

    def __str__(self) -> str:
        return f"day {self.day}"


class StateInterval(models.Model):
    """An interval is a time that a template spent in one state. Unseen time is Unknown.

    Unlike spans, a template's intervals never overlap, so the database can add them up.
    """

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    template = models.ForeignKey("Template", models.CASCADE, related_name="intervals")
    state = models.CharField(max_length=12)
    start = MomentField(db_index=True)
    end = MomentField(null=True, db_index=True)

    def __str__(self) -> str:
        return f"{self.state} from {self.start}"

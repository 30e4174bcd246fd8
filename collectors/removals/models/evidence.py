"""These tables hold what was read from clusters and files about the use of deprecated APIs.

An `api` is spelt as APIRequestCount spells it. Times that are integers are in seconds.
"""

from django.db import models

from collectors.clusters.models import Cluster
from collectors.fields import MomentField


class Traffic(models.Model):
    """The requests that one source counted in one hour. `usage.Usage` describes the fields."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, db_index=False, related_name="+")
    key = models.BigIntegerField()
    api = models.TextField()
    source = models.TextField()
    user = models.TextField()
    agent = models.TextField()
    verb = models.TextField()
    first = models.BigIntegerField()
    last = models.BigIntegerField()
    requests = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint("cluster", "key", name="one_traffic_row")]
        indexes = [models.Index(fields=["cluster", "api", "last"], name="traffic_api")]

    def __str__(self) -> str:
        return f"{self.requests} to {self.api}"


class Callers(models.Model):
    """An API's traffic, merged into an `Activity` for each caller.

    It is worked out when traffic is stored, so that a fleet's verdicts read few rows.
    """

    cluster = models.ForeignKey(Cluster, models.CASCADE, db_index=False, related_name="+")
    api = models.TextField()
    activities = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint("cluster", "api", name="one_callers_row")]

    def __str__(self) -> str:
        return self.api


class Request(models.Model):
    """One request in an audit log, without its body."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, db_index=False, related_name="+")
    key = models.BigIntegerField()  # This is a digest of the audit ID.
    api = models.TextField()
    at = models.BigIntegerField()
    user = models.TextField()
    via = models.TextField()
    agent = models.TextField()
    verb = models.TextField()
    uri = models.TextField()
    object = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint("cluster", "key", name="one_request")]
        indexes = [models.Index(fields=["cluster", "api", "at"], name="request_api")]

    def __str__(self) -> str:
        return f"{self.verb} {self.uri}"


class Watched(models.Model):
    """A time during which a source saw requests to `api` or, if that is empty, to any."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    source = models.TextField()
    api = models.TextField()
    start = MomentField()
    end = MomentField()

    def __str__(self) -> str:
        return f"{self.source} from {self.start} to {self.end}"


class Process(models.Model):
    """One run of one API server, and where its counters stood at the last scrape."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    started = models.FloatField()
    scraped_at = MomentField()
    counters = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"started at {self.started}"


class Deprecation(models.Model):
    """An API that the cluster itself calls deprecated. `advice` comes from its CRD."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, db_index=False, related_name="+")
    api = models.TextField()
    removed_in = models.TextField(default="")
    advice = models.TextField(default="")
    seen_at = MomentField()

    class Meta:
        constraints = [models.UniqueConstraint("cluster", "api", name="one_deprecation")]

    def __str__(self) -> str:
        return self.api


class Written(models.Model):
    """An object or a Helm release that was written with a deprecated API. See `hints.Hint`."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    api = models.TextField()
    trace = models.TextField()
    object = models.TextField()
    writer = models.TextField()
    written_at = MomentField(null=True)
    seen_at = MomentField()

    def __str__(self) -> str:
        return self.object


class Fact(models.Model):
    """The latest reading of something that a cluster has only one of, such as its admin gates."""

    class Name(models.TextChoices):
        DISCOVERY = "discovery"
        NOT_UPGRADEABLE = "not-upgradeable"
        ADMIN_GATES = "admin-gates"
        ADMIN_ACKS = "admin-acks"
        UNDATED = "undated"

    cluster = models.ForeignKey(Cluster, models.CASCADE, db_index=False, related_name="+")
    name = models.TextField(choices=Name)
    value = models.JSONField()
    read_at = MomentField()

    class Meta:
        constraints = [models.UniqueConstraint("cluster", "name", name="one_fact")]

    def __str__(self) -> str:
        return self.name

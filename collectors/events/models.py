"""Written through `store` only, which keeps the rollups in step with the events."""

import msgspec
from django.db import models
from django.utils.functional import cached_property

from collectors.clusters.models import Cluster
from collectors.events.parse import Details
from collectors.fields import MomentField, NameField, digest

FOLDED_BY = ("type", "reason", "kind")


class Opening(models.Func):
    """The start of a text, which is as much as an index need hold to put texts nearly in order."""

    LENGTH = 100  # stored in the index
    template = f"substr(%(expressions)s, 1, {LENGTH})"


class Text(models.Model):
    """A distinct message or object name. The migration puts a trigram index over these."""

    digest = models.BigIntegerField(unique=True)
    is_name = models.BooleanField()
    body = NameField()
    # For text beyond ASCII, whose letter case the databases would fold differently or not at all.
    folded = models.TextField(null=True)  # noqa: DJ001

    class Meta:
        indexes = [
            models.Index(Opening("body"), name="text_opening", condition=models.Q(is_name=False))
        ]

    def __str__(self) -> str:
        return self.body

    @staticmethod
    def digest_of(body: str, *, is_name: bool) -> int:
        return digest(is_name, body)


class Pattern(models.Model):
    digest = models.BigIntegerField(unique=True)
    reason = NameField()
    kind = NameField()
    problem = models.BooleanField()
    template = NameField()

    def __str__(self) -> str:
        return self.template


class PatternRules(models.Model):
    """The one row that tells which `patterns.VERSION` made the stored events' patterns.

    Without a row, that is version 1. `regroup.py` brings them up to date.
    """

    version = models.IntegerField(default=1)
    # While they are being redone, the events up to this id have the patterns of `next_version`.
    next_version = models.IntegerField(default=1)
    redone_up_to = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"version {self.version}"


class Event(models.Model):
    cluster = models.ForeignKey(Cluster, models.CASCADE, db_index=False, related_name="events")
    key = models.BigIntegerField()  # a digest of namespace, name and first seen; never the UID
    first_seen = MomentField()
    last_seen = MomentField()
    count = models.IntegerField()
    version = models.BigIntegerField()  # the resourceVersion, which settles a tie between readings
    object_key = models.BigIntegerField()  # a digest of cluster, namespace and object, to count by
    pattern = models.ForeignKey(Pattern, models.DO_NOTHING, db_index=False)
    message = models.ForeignKey(Text, models.DO_NOTHING, db_index=False)
    type = NameField()
    reason = NameField()
    kind = NameField()
    namespace = NameField()
    source = NameField()
    node = NameField()
    object = NameField()
    name = NameField()
    packed_details = models.TextField()

    class Meta:
        # The name comes first to serve its sort, and because a cluster lists its events by name.
        constraints = [models.UniqueConstraint("name", "cluster", "key", name="one_event")]
        indexes = [
            # Each holds the other time too, to find the events that overlap a range.
            models.Index(fields=["last_seen", "id", "first_seen"], name="event_last_seen"),
            models.Index(fields=["first_seen", "id", "last_seen"], name="event_first_seen"),
            # Each serves its column's sort, and its filter in the default order.
            *(
                models.Index(fields=[column, "last_seen"], name=f"event_{column}")
                for column in (
                    *("cluster", "count", "type", "reason", "kind", "namespace"),
                    *("source", "node", "object", "message"),
                )
            ),
            # All that folding events into patterns needs, so that it neither sorts nor reads them.
            models.Index(
                fields=["pattern", "cluster", "last_seen", "first_seen", "object_key", *FOLDED_BY],
                name="event_pattern",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"

    @cached_property
    def details(self) -> Details:
        return msgspec.json.decode(self.packed_details, type=Details)


class Observation(models.Model):
    """An `occurrences.Span`. Only events that have repeated have any."""

    event = models.ForeignKey(Event, models.CASCADE, db_index=False, related_name="observations")
    since = models.BigIntegerField()
    before = models.IntegerField()
    seen = models.BigIntegerField()
    total = models.IntegerField()

    class Meta:
        indexes = [models.Index(fields=["event", "seen"], name="observation_event")]

    def __str__(self) -> str:
        return f"{self.total} by {self.seen}"


class HourTotal(models.Model):
    hour = models.BigIntegerField()
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    type = NameField()
    occurrences = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint("hour", "cluster", "type", name="one_hour_total")]

    def __str__(self) -> str:
        return f"{self.occurrences} {self.type}"


class Sighting(models.Model):
    """When a cluster first and last showed a pattern. It tells a new problem from an old one."""

    pattern = models.ForeignKey(Pattern, models.DO_NOTHING, db_index=False)
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    first_seen = MomentField()
    last_seen = MomentField()

    class Meta:
        constraints = [models.UniqueConstraint("pattern", "cluster", name="one_sighting")]

    def __str__(self) -> str:
        return f"{self.pattern} on {self.cluster}"

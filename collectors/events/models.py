"""These models hold events and their rollups. `store.py` keeps them in step."""

import msgspec
from django.db import models
from django.utils.functional import cached_property

from collectors.clusters.models import Cluster
from collectors.events.parse import Details
from collectors.fields import MomentField, NameField, digest

FOLDED_BY = ("type", "reason", "kind")


class Opening(models.Func):
    """This is the start of a text. An index of it puts texts nearly in order, and stays small."""

    LENGTH = 100  # The index depends on this.
    template = f"substr(%(expressions)s, 1, {LENGTH})"


class Text(models.Model):
    """Each distinct message or object name is stored once, under a trigram index."""

    digest = models.BigIntegerField(unique=True)
    is_name = models.BooleanField()
    body = NameField()
    # This is the case-folded body, if it isn't ASCII. The databases would fold that differently.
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
    """This stores a `patterns.Shape`, which all the events that say the same thing share."""

    digest = models.BigIntegerField(unique=True)
    reason = NameField()
    kind = NameField()
    problem = models.BooleanField()
    template = NameField()

    def __str__(self) -> str:
        return self.template


class PatternRules(models.Model):
    """This one row tells which `patterns.VERSION` made the stored events' patterns.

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
    # This is a digest of the namespace, the name and first seen. The UID can change.
    key = models.BigIntegerField()
    first_seen = MomentField()
    last_seen = MomentField()
    count = models.IntegerField()
    # This is the resourceVersion, which settles a tie between readings.
    version = models.BigIntegerField()
    # This is a digest of the cluster, the namespace and the object, to count objects by.
    object_key = models.BigIntegerField()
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
            # This holds all that the Patterns tab needs, so that it neither sorts nor reads rows.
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
    """This stores an `occurrences.Span`. Only events that have repeated have any."""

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
    """This rollup counts the occurrences of one type of event, on one cluster, in one hour."""

    hour = models.BigIntegerField()
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    type = NameField()
    occurrences = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint("hour", "cluster", "type", name="one_hour_total")]

    def __str__(self) -> str:
        return f"{self.occurrences} {self.type}"


class Sighting(models.Model):
    """This records when a cluster first and last showed a pattern."""

    pattern = models.ForeignKey(Pattern, models.DO_NOTHING, db_index=False)
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    first_seen = MomentField()
    last_seen = MomentField()

    class Meta:
        constraints = [models.UniqueConstraint("pattern", "cluster", name="one_sighting")]

    def __str__(self) -> str:
        return f"{self.pattern} on {self.cluster}"

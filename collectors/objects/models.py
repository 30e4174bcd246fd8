"""These tables hold only the latest state of each object, so they need no pruning."""

from django.db import models

from collectors.clusters.models import Cluster
from collectors.fields import MomentField, NameField


class Listing(models.Model):
    """A listing records that a kind was read in a cluster, so "none exist" isn't "not read"."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, db_index=False, related_name="+")
    group = NameField()
    kind = NameField()
    # This is true once a poll has listed the kind. Files may hold only some of its objects.
    is_polled = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint("cluster", "group", "kind", name="one_listing")]

    def __str__(self) -> str:
        return self.kind


class StoredObject(models.Model):
    """A stored object is the latest reading of one object, cut down to the fields in use."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, db_index=False, related_name="+")
    group = NameField()
    kind = NameField()
    namespace = NameField()
    name = NameField()
    # This is JSON in a text column, as PostgreSQL's jsonb would rewrite its numbers.
    body = models.TextField()
    is_polled = models.BooleanField()
    seen_at = MomentField()
    # This is the resourceVersion, which decides between two readings that have the same time.
    version = models.BigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                "cluster", "group", "kind", "namespace", "name", name="one_stored_object"
            )
        ]

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}"

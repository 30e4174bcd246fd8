"""A mirror of each cluster's present, so nothing here grows or needs pruning.

Findings aren't stored: they depend on the cluster's version and on the rules, and both change.
"""

from uuid import uuid4

from django.db import models

from collectors.clusters.models import Cluster
from collectors.fields import MomentField, NameField


class Listing(models.Model):
    """One kind in one cluster. `revision` changes whenever one of its objects does."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, db_index=False, related_name="+")
    kind = models.CharField(max_length=20)
    revision = models.UUIDField(default=uuid4)
    # When a poll last knew all of them. Files never say that they are whole.
    whole_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint("cluster", "kind", name="one_kubelet_listing")]

    def __str__(self) -> str:
        return self.kind


class StoredObject(models.Model):
    """A KubeletConfig, MachineConfigPool or Node, cut down to what the checker reads."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, db_index=False, related_name="+")
    kind = models.CharField(max_length=20)
    name = NameField()
    body = models.TextField()  # JSON, as text: PostgreSQL's jsonb would rewrite its numbers
    seen_at = MomentField()
    version = models.BigIntegerField()  # the resourceVersion, which settles a tie between readings

    class Meta:
        constraints = [
            models.UniqueConstraint("cluster", "kind", "name", name="one_kubelet_object")
        ]

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}"

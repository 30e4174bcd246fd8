"""These tables hold each cluster's answers for every target, for lists to sort and count by.

A row holds for a range of targets, given by `Target.position`. Only `store/rollups.py` writes them.
"""

from django.db import models
from django.db.models import Q

from collectors.clusters.models import Cluster
from collectors.fields import NameField

# This position stands for each cluster's own next release.
NEXT_RELEASE = 0


class TargetRange(models.Model):
    """A row of this kind holds for one cluster, and for every target in a range."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    first_target = models.IntegerField()
    last_target = models.IntegerField()

    class Meta:
        abstract = True


class VerdictRollup(TargetRange):
    outcome = models.SmallIntegerField()  # This is a `verdict.Outcome`.
    blocking_apis = models.IntegerField()
    # The cluster serves the APIs of Kubernetes 1.<minor>. It is 0 if that isn't known.
    minor = models.IntegerField()
    is_openshift = models.BooleanField()

    class Meta:
        indexes = [
            # The list counts and ranks the whole fleet from this index alone.
            models.Index(
                fields=[
                    *("first_target", "last_target", "outcome", "blocking_apis"),
                    *("cluster", "minor", "is_openshift"),
                ],
                name="verdict_by_target",
            )
        ]

    def __str__(self) -> str:
        return f"outcome {self.outcome} from target {self.first_target}"


class CallerRollup(TargetRange):
    """A caller or a Helm release that blocks one cluster, or may do so."""

    key = models.BigIntegerField()  # This is a digest of the user or, with none, the name.
    name = NameField()
    user = models.TextField()
    owner = NameField()
    # These two are 0 or 1, so that they can be summed. A caller frees what nothing else blocks.
    blocks = models.SmallIntegerField()
    frees = models.SmallIntegerField()
    requests = models.BigIntegerField()
    # The first of its APIs goes in Kubernetes 1.<removed_in>.
    removed_in = models.IntegerField()
    # This lists each API with the release that removes it and the advice. The key is its digest.
    changes = models.JSONField()
    changes_key = models.BigIntegerField()

    class Meta:
        indexes = [
            # The worklist sums and ranks the whole fleet from this index alone.
            models.Index(
                fields=[
                    *("key", "changes_key", "first_target", "last_target", "cluster"),
                    *("blocks", "frees", "requests", "id"),
                ],
                name="caller_by_key",
            )
        ]

    def __str__(self) -> str:
        return self.name


def holding_for(position: int) -> Q:
    """Match the rollups that hold for the target at this position."""
    return Q(first_target__lte=position, last_target__gte=position)

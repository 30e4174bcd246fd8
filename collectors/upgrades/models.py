"""These tables hold each cluster's answers for every destination, for the fleet's list.

A row holds for a range of destinations, given by `Destination.position`. The judge writes them.
"""

from django.db import models

from collectors.fields import NameField
from collectors.removals.models import TargetRange


class ChecklistRollup(TargetRange):
    outcome = models.SmallIntegerField()  # This is a `preflight.Outcome`.
    blockers = models.IntegerField()
    warnings = models.IntegerField()
    # This has a digit for each check, in the table's order, which is the rank of its result.
    results = models.TextField()
    # These three give the release that the cluster runs. The minor is 0 if that isn't known.
    kubernetes_minor = models.IntegerField()
    openshift = models.TextField()
    patch = models.IntegerField(null=True)
    support_ends = models.DateField(null=True)

    class Meta:
        indexes = [
            # The list counts and ranks the whole fleet from this index alone.
            models.Index(
                fields=[
                    *("first_target", "last_target", "outcome", "blockers", "warnings"),
                    *("cluster", "kubernetes_minor", "openshift"),
                ],
                name="checklist_by_target",
            )
        ]

    def __str__(self) -> str:
        return f"outcome {self.outcome} from destination {self.first_target}"


class FixRollup(TargetRange):
    """One thing that has to be done to one cluster before it can upgrade."""

    key = models.BigIntegerField()  # This is a digest of the title.
    check_name = NameField()
    title = models.TextField()
    fix = models.TextField()
    # This is 1 if nothing else blocks the cluster, and otherwise 0, so that it can be summed.
    frees = models.SmallIntegerField()

    class Meta:
        indexes = [
            models.Index(
                fields=["key", "first_target", "last_target", "cluster", "frees", "id"],
                name="fix_by_key",
            )
        ]

    def __str__(self) -> str:
        return self.title

"""A waiver records an operator's decision to let a problem pass, for a reason and for a time."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.fields import MomentField


class Waiver(models.Model):
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="waivers")
    # These two say what is waived. An empty user is the unnamed traffic, and an empty API is any.
    user = models.TextField()
    api = models.TextField()
    # A waiver for a finding of the upgrade checklist has its identity and title, and no caller.
    finding = models.TextField(db_default="", default="")
    finding_title = models.TextField(db_default="", default="")

    reason = models.TextField()
    author = models.TextField()
    created_at = MomentField(default=timezone.now)
    # This goes by the real time on a snapshot too, as it ends a decision and not the data.
    expires_at = MomentField()
    revoked_at = MomentField(null=True)
    revoked_by = models.TextField(db_default="")

    def __str__(self) -> str:
        return self.reason

    @property
    def is_in_force(self) -> bool:
        return self.revoked_at is None and self.expires_at > timezone.now()


def in_force() -> Q:
    """Match the waivers that have neither expired nor been revoked."""
    return Q(revoked_at=None, expires_at__gt=timezone.now())

"""This model records the files that were read only in part."""

from django.db import models

from collectors.fields import MomentField


class IncompleteRead(models.Model):
    """Files whose reading was interrupted or met damage. It is deleted when that is made good."""

    cluster = models.ForeignKey("Cluster", models.CASCADE, related_name="incomplete_reads")
    reason = models.TextField()
    # These are the names of the sources whose data may be missing. An empty list means any.
    sources = models.JSONField(default=list)
    # On a live cluster, the missing data stops mattering at this time.
    until = MomentField(null=True)
    # This tells `ingest` which later read makes up for the loss. See `collectors.files.remedies`.
    remedy = models.JSONField(default=dict)

    def __str__(self) -> str:
        return self.reason

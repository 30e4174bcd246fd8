"""These models record, for the auditor's report, the times that the history can't vouch for."""

from django.db import models

from collectors.clusters.models import Cluster
from collectors.fields import MomentField


class Downtime(models.Model):
    """A downtime lies between two polls of a source, where others failed or were never made."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    source = models.CharField(max_length=40)
    start = MomentField()
    end = MomentField()

    def __str__(self) -> str:
        return f"{self.source} from {self.start}"


class Pruning(models.Model):
    """This is how far retention has deleted a cluster's history, which a longer one can't undo."""

    cluster = models.OneToOneField(Cluster, models.CASCADE, primary_key=True, related_name="+")
    until = MomentField()

    def __str__(self) -> str:
        return f"until {self.until}"

"""These models hold the gaps in a cluster's data, and its upgrades."""

from django.db import models

from collectors.fields import MomentField


class Gap(models.Model):
    """A time for which a source's data is known to be missing."""

    cluster = models.ForeignKey("Cluster", models.CASCADE, related_name="gaps")
    source = models.CharField(max_length=40)
    start = MomentField()
    end = MomentField()
    reason = models.TextField()

    def __str__(self) -> str:
        return f"{self.source}: {self.reason}"


class Upgrade(models.Model):
    cluster = models.ForeignKey("Cluster", models.CASCADE, related_name="upgrades")
    at = MomentField()
    version = models.CharField(max_length=120)

    class Meta:
        constraints = [models.UniqueConstraint("cluster", "at", "version", name="one_upgrade")]

    def __str__(self) -> str:
        return self.version

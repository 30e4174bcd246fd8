"""The judge writes these rows, so that the fleet's lists are filtered and paged in the database.

Each is made again from `collectors.objects` at every judgement. A cluster's name never changes,
so the rows hold a copy of it that an index can sort by.
"""

from django.db import models

from collectors.clusters.models import Cluster
from collectors.fields import NameField
from collectors.manifests.report import Effect, ManifestFinding


class ClusterRow(models.Model):
    """A cluster's row says how many configs were checked, and what could not be."""

    cluster = models.OneToOneField(Cluster, models.CASCADE, primary_key=True, related_name="+")
    config_count = models.IntegerField()
    # This is true for a snapshot whose files lack some of its configs, or all of them.
    lacks_configs = models.BooleanField()
    not_checked_count = models.IntegerField()
    # This holds the object's name and the reason for each check that could not be made.
    not_checked = models.JSONField()

    class Meta:
        indexes = [
            # The headline's totals come from this index alone.
            models.Index(
                fields=["lacks_configs", "not_checked_count", "config_count", "cluster"],
                name="kubelet_totals",
            )
        ]

    def __str__(self) -> str:
        return f"{self.config_count} configs"


class FindingRow(models.Model):
    """A finding's row is one present finding on a stored config, with the columns to filter by."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    cluster_name = NameField()
    config = NameField()
    field = NameField()
    rule = NameField()
    effect_rank = models.SmallIntegerField()
    message = NameField()
    fix = models.TextField()
    owner = models.TextField()

    class Meta:
        indexes = [
            models.Index(
                fields=["effect_rank", "cluster_name", "config", "cluster"],
                name="kubelet_finding_by_effect",
            ),
            models.Index(fields=["cluster_name", "config"], name="kubelet_finding_by_config"),
        ]

    def __str__(self) -> str:
        return f"{self.config}: {self.rule}"

    @property
    def finding(self) -> ManifestFinding:
        place = self.config, self.field, self.rule
        effect = list(Effect)[self.effect_rank]
        return ManifestFinding("", None, *place, effect, self.message, self.fix, self.owner or None)


class PoolRow(models.Model):
    """A pool's row holds what the list of pools shows, and the settings to compare pools by."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    cluster_name = NameField()
    name = NameField()

    rollout = models.CharField(max_length=10)
    machines = models.BigIntegerField(null=True)
    updated_machines = models.BigIntegerField(null=True)
    # These name the config that is in force, and the pool that it was generated for.
    winner = models.TextField()
    winner_pool = models.TextField()
    refused_count = models.IntegerField()
    lost_count = models.IntegerField()
    # The pools that most need attention have the lowest rank.
    trouble_rank = models.SmallIntegerField()

    # This is a `PoolSettings` as JSON. Its digest is null if the pool's settings aren't known.
    settings = models.TextField()
    settings_digest = models.BigIntegerField(null=True)

    class Meta:
        indexes = [
            models.Index(
                fields=["trouble_rank", "cluster_name", "name"], name="kubelet_pool_order"
            ),
            # The pools are counted, and grouped by their settings, from this index alone.
            models.Index(
                fields=["name", "settings_digest", "lost_count", "cluster", "id"],
                name="kubelet_pool_by_settings",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_known(self) -> bool:
        return self.settings_digest is not None

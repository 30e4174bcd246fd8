"""This model holds the versions by which a hub's replicas are judged."""

from django.db import models

from collectors.clusters.models import Cluster
from collectors.fields import MomentField
from collectors.formats.releases import Minor
from collectors.manifests.releases import release_of


class ManagedVersion(models.Model):
    """This is the version of a managed cluster, which need not be registered."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=253)
    kubernetes = models.CharField(max_length=100)
    openshift = models.CharField(max_length=100)
    read_at = MomentField()

    class Meta:
        constraints = [models.UniqueConstraint("cluster", "name", name="one_managed_version")]

    def __str__(self) -> str:
        return f"{self.name} {self.openshift or self.kubernetes}"

    @property
    def release(self) -> Minor | None:
        return release_of(
            Cluster(kubernetes_version=self.kubernetes, openshift_version=self.openshift)
        )

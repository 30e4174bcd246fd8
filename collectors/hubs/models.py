"""These models hold how a hub's clusters are discovered, and what the hub said of each."""

from django.db import models

from collectors.clusters.models import Cluster


class Discovery(models.Model):
    """A cluster that has this row is a hub whose ManagedClusters are listed."""

    hub = models.OneToOneField(Cluster, models.CASCADE, primary_key=True, related_name="discovery")
    selector = models.TextField(default="")
    # The rest are empty unless the clusters are polled through the hub's proxy.
    proxy = models.TextField(default="")
    ca_certificate = models.TextField(default="")
    ca_file = models.TextField(default="")
    service_account = models.TextField(default="")

    def __str__(self) -> str:
        return f"discovery on {self.hub}"


class MemberQuerySet(models.QuerySet["Member"]):
    def of(self, hub: Cluster) -> "MemberQuerySet":
        """Leave out the clusters that have since been given credentials of their own."""
        return self.filter(hub_name=hub.name, cluster__in=Cluster.objects.all().discovered())


class Member(models.Model):
    """A cluster that discovery made. One that was registered by hand is only linked to its hub."""

    cluster = models.OneToOneField(Cluster, models.CASCADE, primary_key=True, related_name="member")
    # This is a name, so that a hub that is deleted and added again finds its clusters.
    hub_name = models.CharField(max_length=100, db_index=True)
    # This is the status of its Available condition, which is empty until the cluster has joined.
    condition = models.CharField(max_length=16, default="")
    # These two are what it last took from the hub. Whatever differs from them was set by an admin.
    label_keys = models.JSONField(default=list)
    inherited = models.JSONField(default=dict)
    has_left = models.BooleanField(default=False)
    # A cluster that an admin had paused stays paused when it comes back.
    resumes_on_return = models.BooleanField(default=False)

    token_digest = models.BigIntegerField(null=True)
    # While its polls are failing, this is when it last answered a test through the proxy.
    answered_at = models.DateTimeField(null=True)
    # Its polls fail although the hub and the proxy work, and its token is the newest.
    is_at_fault = models.BooleanField(default=False)

    objects = MemberQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.cluster} on {self.hub_name}"

    @property
    def is_unavailable(self) -> bool:
        return self.condition not in ("", "True")


def member_of(cluster: Cluster) -> Member | None:
    """For many clusters, prefetch `member` first."""
    return getattr(cluster, "member", None) if cluster.is_discovered else None

"""This model holds a cluster, how it is reached, and who may see it."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any, ClassVar, Self

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models, transaction
from django.db.models import Count, Exists, OuterRef, Q
from django.utils import timezone
from django.utils.functional import cached_property

from collectors.clusters.labels import having_labels, is_from_a_controller
from collectors.clusters.models.connection_test import ConnectionTest
from collectors.clusters.models.history import Gap
from collectors.clusters.models.incomplete_read import IncompleteRead
from collectors.clusters.models.source import Source, in_order
from collectors.clusters.models.status import SourceStatus
from collectors.clusters.models.upkeep import Upkeep
from collectors.clusters.models.visit import Visit
from collectors.clusters.signals import cluster_retired
from collectors.clusters.source_kinds import SOURCE_KINDS
from collectors.fields import NameSlugField
from collectors.formats.releases import Minor, kubernetes_in, minor_of
from collectors.storage.bulk import ids_in

# These are the least and the most that may be set.
POLL_INTERVALS = (5, 1800)
RETENTION_DAYS = (1, 3650)
LABELS_IN_A_LIST = 3


def _between(low: int, high: int) -> list[Any]:
    return [MinValueValidator(low), MaxValueValidator(high)]


class ClusterQuerySet(models.QuerySet["Cluster"]):
    def visible_to(self, user: Any) -> Self:
        """Every query starts here. A cluster with groups is seen only by them and by admins."""
        if not user.is_authenticated:
            return self.none()
        if user.is_superuser:
            return self.all()
        limits = Cluster.groups.through.objects.filter(cluster=OuterRef("pk"))
        is_member = Exists(limits.filter(group__user=user))
        return self.filter(is_member if settings.REQUIRE_GROUP else ~Exists(limits) | is_member)

    def live(self) -> Self:
        return self.exclude(access=Cluster.Access.SNAPSHOT)

    def polled(self) -> Self:
        return self.exclude(access__in=UNPOLLED)

    def discovered(self) -> Self:
        return self.filter(access__in=DISCOVERED)

    def lock(self) -> list[int]:
        """Lock these clusters until the transaction ends, and return the ids of those that exist.

        Every writer takes the locks in the same order, so that two never wait for each other.
        """
        locked = self.order_by("pk").select_for_update(no_key=True)
        return list(locked.values_list("pk", flat=True))

    def labelled(self, labels: Iterable[str]) -> Self:
        return self.filter(having_labels(labels))

    def limit_to(self, group_ids: Collection[int]) -> None:
        """Replace these clusters' groups. Call it in a transaction."""
        ids, limit = list(self.values_list("pk", flat=True)), Cluster.groups.through
        limit.objects.filter(cluster__in=ids_in(ids)).delete()
        rows = [limit(cluster_id=pk, group_id=group) for pk in ids for group in group_ids]
        limit.objects.bulk_create(rows, batch_size=500)

    def add_sources(self) -> None:
        """Give these clusters a row for each kind of source that they lack, as after an upgrade."""
        count = Count("sources", filter=Q(sources__name__in=SOURCE_KINDS))
        lacking = self.polled().alias(count=count).filter(count__lt=len(SOURCE_KINDS))
        ids = list(lacking.values_list("pk", flat=True))
        rows = [Source(cluster_id=pk, name=name) for pk in ids for name in SOURCE_KINDS]
        Source.objects.bulk_create(rows, ignore_conflicts=True, batch_size=500)
        Visit.request(ids)


class ClusterManager(models.Manager["Cluster"]):
    def get_queryset(self) -> ClusterQuerySet:
        return ClusterQuerySet(self.model).filter(retired=False).order_by("name")

    def visible_to(self, user: Any) -> ClusterQuerySet:
        return self.get_queryset().visible_to(user)

    def filter(self, *args: Any, **kwargs: Any) -> ClusterQuerySet:
        return self.get_queryset().filter(*args, **kwargs)

    def all(self) -> ClusterQuerySet:
        return self.get_queryset()

    def live(self) -> ClusterQuerySet:
        return self.get_queryset().live()

    def polled(self) -> ClusterQuerySet:
        return self.get_queryset().polled()


class Cluster(models.Model):
    class Access(models.TextChoices):
        TOKEN = "token", "URL and token"
        PASTED = "pasted", "A pasted kubeconfig"
        IN_CLUSTER = "in_cluster", "This pod's service account"
        FILE = "file", "A context in a kubeconfig on the server"
        TOKEN_FILE = "token_file", "A token in a file on the server"
        PROXY = "proxy", "Through its hub's proxy"
        HUB = "hub", "None: only what its hub knows"
        SNAPSHOT = "snapshot", "None: a snapshot, fed by files"

    name = NameSlugField(
        max_length=100, unique=True, help_text="Used in links and the API. It can't be changed."
    )
    labels = models.JSONField(default=dict, blank=True)
    groups = models.ManyToManyField(
        "auth.Group",
        blank=True,
        related_name="clusters",
        help_text="If any are chosen, only their members and admins see this cluster.",
    )

    access = models.CharField("credentials", max_length=16, choices=Access, default=Access.TOKEN)
    url = models.CharField("API server URL", max_length=500, blank=True)
    ca_certificate = models.TextField(blank=True)
    verify_tls = models.BooleanField("verify TLS", default=True)
    proxy_url = models.CharField("proxy URL", max_length=500, blank=True)
    sealed_secrets = models.TextField(default="", editable=False)
    kubeconfig_path = models.TextField(default="", editable=False)
    context = models.TextField(blank=True)
    # These are paths on the server. A CA file takes the place of `ca_certificate`.
    token_file = models.TextField(default="", editable=False)
    ca_file = models.TextField(default="", editable=False)
    # This is the path of the fleet file that manages the cluster, if one does.
    fleet_file = models.TextField(default="", editable=False)

    paused = models.BooleanField(default=False)
    poll_interval = models.PositiveIntegerField(
        default=60,
        validators=_between(*POLL_INTERVALS),
        help_text="Seconds, from 5 to 1,800. Clusters forget events after about an hour.",
    )
    retention_days = models.PositiveIntegerField(default=30, validators=_between(*RETENTION_DAYS))
    namespaces = models.JSONField(default=list, blank=True)
    read_helm_releases = models.BooleanField(
        "read Helm releases",
        default=False,
        help_text="Looks for removed APIs in deployed releases. Needs the right to list Secrets.",
    )
    pods = models.BooleanField(
        "watch Pods",
        default=False,
        help_text="Records containers that fail. Needs the role in deploy/rbac-pods.yaml.",
    )
    hub = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="The OCM or ACM hub that manages this cluster, so its policies count once.",
    )
    name_on_hub = models.CharField(
        max_length=253, blank=True, help_text="Its ManagedCluster's name, if that differs."
    )
    # This is what its hub last said. It is null if the hub doesn't know, or isn't asked.
    available = models.BooleanField(null=True, editable=False)

    kubernetes_version = models.CharField(max_length=100, default="", editable=False)
    openshift_version = models.CharField(max_length=100, default="", editable=False)
    # This is the older minor that the API server emulates, if it was told to emulate one.
    emulated_version = models.CharField(max_length=100, default="", editable=False)
    # These two tell one cluster from another. Each is empty where it isn't known.
    openshift_id = models.CharField(max_length=100, default="", editable=False)
    kube_system_uid = models.CharField(max_length=100, default="", editable=False)
    # This is set only where the cluster is known to keep events for less than its default time.
    event_ttl_minutes = models.PositiveSmallIntegerField(null=True, editable=False)
    version_read_at = models.DateTimeField(null=True, editable=False)
    captured_at = models.DateTimeField(null=True, editable=False)
    is_sample = models.BooleanField(default=False, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    retired = models.BooleanField(default=False, editable=False)

    objects: ClassVar[ClusterManager] = ClusterManager()

    class Meta:
        permissions = [("operate", "Can poll, upload and waive")]
        indexes = [models.Index(fields=["id"], condition=Q(paused=True), name="cluster_paused")]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        with transaction.atomic():
            self.expect_namespaces(self.namespaces)
            super().save(*args, **kwargs)
        ClusterQuerySet(Cluster).filter(pk=self.pk).add_sources()

    def get_absolute_url(self) -> str:
        return f"/clusters/{self.name}/"

    @property
    def is_snapshot(self) -> bool:
        return self.access == self.Access.SNAPSHOT

    @property
    def is_polled(self) -> bool:
        return self.access not in UNPOLLED

    @property
    def is_discovered(self) -> bool:
        """Return whether its hub made it, and it has no credentials of its own."""
        return self.access in DISCOVERED

    @property
    def managed_name(self) -> str:
        """Return the name of its ManagedCluster, by which its hub reports on it."""
        return self.name_on_hub or self.name

    @property
    def is_hub_only(self) -> bool:
        """Return whether all that is known of it comes from its hub. It then has no sources."""
        return self.access == self.Access.HUB

    @property
    def minor(self) -> Minor | None:
        """Return the Kubernetes minor, which for a must-gather may follow from OpenShift's."""
        openshift = minor_of(self.openshift_version)
        return minor_of(self.kubernetes_version) or (openshift and kubernetes_in(openshift))

    @property
    def api_minor(self) -> Minor | None:
        """Return the minor whose APIs are served, which is older than `minor` under emulation."""
        return minor_of(self.emulated_version) or self.minor

    @property
    def label_list(self) -> list[str]:
        return [f"{key}={value}" for key, value in sorted(self.labels.items())]

    @property
    def first_labels(self) -> tuple[list[str], int]:
        """Return the labels that a list shows, and the number of others. A hub gives dozens."""
        plain_first = sorted(self.label_list, key=is_from_a_controller)
        return plain_first[:LABELS_IN_A_LIST], len(plain_first[LABELS_IN_A_LIST:])

    @cached_property
    def statuses(self) -> dict[str, SourceStatus]:
        """Return each source's status by name, as it was when this was first read."""
        return {source.name: source.status for source in self.sources_in_order()}

    @cached_property
    def reads_in_part(self) -> list[IncompleteRead]:
        """Return the incomplete reads, newest first, as they were when this was first read."""
        return list(self.incomplete_reads.order_by("-pk"))

    def sources_in_order(self, *names: str) -> list[Source]:
        """Return these sources or all, as of their latest polls, in the order that is shown."""
        return in_order(self.sources.filter(name__in=names) if names else self.sources.all())

    def now(self) -> datetime:
        """Return the cluster's present time. A snapshot stays at the time of its capture."""
        return self.captured_at if self.is_snapshot and self.captured_at else timezone.now()

    def poll_soon(self, *names: str) -> None:
        """Make these sources due now, or all of them."""
        self.sources.filter(name__in=names or SOURCE_KINDS).make_due()

    def expect_namespaces(self, namespaces: list[str]) -> None:
        """Call this before storing the list. If it adds any, sources are behind until polled."""
        if stored := self.stored_namespaces():
            self.lock()
            self.sources.all().expect_namespaces(namespaces, read=stored)

    def stored_namespaces(self) -> list[str]:
        """Return the list in the database, which may have changed since this row was loaded."""
        rows = Cluster.objects.filter(pk=self.pk)
        return rows.values_list("namespaces", flat=True).first() or []

    def record_gap(self, source: str, start: datetime, end: datetime, reason: str) -> None:
        """Store a gap, or widen one that it touches and that has the same reason."""
        touching = self.gaps.filter(source=source, reason=reason, start__lte=end, end__gte=start)
        gap = touching.first() or Gap(cluster=self, source=source, start=start, end=end)
        gap.start, gap.end, gap.reason = min(gap.start, start), max(gap.end, end), reason
        gap.save()

    def lock(self) -> None:
        """Make other writers of this cluster's rows wait for the end of the transaction."""
        Cluster._base_manager.select_for_update(no_key=True).filter(pk=self.pk).exists()

    @transaction.atomic
    def retire(self) -> None:
        """Delete the cluster: it vanishes at once, and upkeep removes its rows in batches."""
        self.lock()
        Visit.objects.filter(cluster=self).delete()
        self.sources.all().delete()
        ConnectionTest.objects.filter(cluster=self).delete()
        Cluster.objects.filter(hub=self).update(hub=None, available=None)
        Cluster.objects.filter(pk=self.pk).update(
            retired=True, name=f"~{self.pk}", sealed_secrets=""
        )
        cluster_retired.send(self)
        Upkeep.request()


UNPOLLED = (Cluster.Access.SNAPSHOT, Cluster.Access.HUB)
DISCOVERED = (Cluster.Access.HUB, Cluster.Access.PROXY)

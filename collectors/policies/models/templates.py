"""These models hold the objects that were read, and their templates with their current state.

Their keys are digests of their identities, so a batch is written without asking for any ids.
"""

from datetime import datetime

from django.db import models
from django.db.models import Q

from collectors.clusters.models import Cluster
from collectors.fields import MomentField, NameField, digest
from collectors.policies.records import Status


def policy_key_of(origin: str, policy: str) -> int:
    return digest(origin, policy)


def replica_key_of(cluster: int, policy_key: int, managed_cluster: str) -> int:
    return digest(cluster, policy_key, managed_cluster)


def _only_where(name: str, column: str, condition: Q) -> models.Index:
    return models.Index(fields=[column], condition=condition, name=f"template_{name}")


class Template(models.Model):
    """A template is anything that has a compliance history.

    It is a Policy's template, a standalone policy, a Subscription, a constraint, or a report's rule
    on one resource.
    """

    id = models.BigIntegerField(primary_key=True)
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+", db_index=False)
    holder = models.ForeignKey("Holder", models.CASCADE, related_name="templates")
    origin = models.CharField(max_length=12)
    # This is empty if the object describes the cluster that it was read from.
    managed_cluster = NameField()
    policy = NameField()
    name = NameField()
    kind = models.TextField()
    severity = models.CharField(max_length=8)
    # These four hold one value on each line.
    standards = models.TextField()
    categories = models.TextField(default="")
    controls = models.TextField(default="")
    targets = models.TextField()
    # This is false if it was last read by a release that kept no categories or controls.
    is_classified = models.BooleanField(default=False)
    enforcing = models.BooleanField()
    # This is as much of the objects that it applies as is needed to check them, as JSON.
    contents = models.TextField(default="")
    state = models.CharField(max_length=12)
    # This is the holder's version when it last had this template.
    version = models.TextField()
    seen_at = MomentField()
    gone = models.BooleanField(default=False)
    # It is gone only because its namespace or kind is no longer read, so it may still exist.
    is_unread = models.BooleanField(default=False)
    message = models.ForeignKey("Message", models.SET_NULL, null=True, related_name="latest_of")
    # This is the key of the latest message that wasn't noise. Findings quote it.
    quoted_message = models.BigIntegerField(null=True)
    fault = models.TextField()
    fault_since = MomentField(null=True)
    tracker = models.TextField()
    # This is the `TRACKER_VERSION` that made the tracker, the causes, the spans and the episodes.
    rules_version = models.SmallIntegerField(default=101)

    # A policy's templates share the first key, and those on one managed cluster the second.
    policy_key = models.BigIntegerField(default=0)
    replica_key = models.BigIntegerField(default=0)
    # If this is set, the rollups are out of date for this template from that time on.
    changed_since = MomentField(null=True)
    # The remaining columns are written with the rollups.
    unavailable_since = MomentField(null=True)
    # This is the id of the cluster whose copy of the same replica is counted in place of this one.
    duplicate_of = models.BigIntegerField(null=True)
    # These are the rollup groups of this template's cluster and of `duplicate_of`, or else 0.
    group = models.BigIntegerField(default=0)
    duplicate_group = models.BigIntegerField(default=0)

    class Meta:
        indexes = [
            models.Index(fields=["cluster", "managed_cluster"], name="template_place"),
            models.Index(fields=["policy_key", "cluster"], name="template_policy"),
            models.Index(fields=["replica_key"], name="template_replica"),
            # The judge counts a hub's templates from this index alone.
            models.Index(
                fields=[
                    "cluster",
                    "state",
                    "gone",
                    "unavailable_since",
                    "rules_version",
                    "is_unread",
                ],
                name="template_state",
            ),
            _only_where("changed", "cluster", Q(changed_since__isnull=False)),
            _only_where("unavailable", "cluster", Q(unavailable_since__isnull=False)),
            _only_where("unclassified", "cluster", Q(is_classified=False)),
            _only_where("fault", "cluster", Q(fault_since__isnull=False)),
            _only_where("duplicate", "duplicate_of", Q(duplicate_of__isnull=False)),
            models.Index(
                fields=["cluster", "managed_cluster"],
                condition=~Q(contents=""),
                name="template_contents",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.policy}/{self.name}"

    def describe(self, status: Status, holder: "Holder", version: str) -> None:
        """Copy in the status from one version of the holder, which may not be its newest."""
        before = self._counted_facts()
        self.holder_id, self.version, self.gone = holder.pk, version, version != holder.version
        self.managed_cluster, self.policy = status.managed_cluster, status.policy
        self.name, self.kind, self.state = status.template, status.kind, status.state
        self.severity, self.enforcing = status.severity, status.enforcing
        self.standards, self.targets = "\n".join(status.standards), "\n".join(status.targets)
        self.categories, self.controls = "\n".join(status.categories), "\n".join(status.controls)
        self.is_classified, self.is_unread = True, False
        self.contents = status.contents
        if not self.replica_key:
            self.policy_key = policy_key_of(self.origin, self.policy)
            self.replica_key = replica_key_of(
                self.cluster_id, self.policy_key, self.managed_cluster
            )
        if before != self._counted_facts():
            self.note_change(self.seen_at)

    def note_change(self, since: datetime) -> None:
        self.changed_since = min(self.changed_since or since, since)

    def _counted_facts(self) -> tuple[object, ...]:
        applied = self.contents, self.contents and self.enforcing
        return self.holder_id, self.gone, self.state, self.severity, self.standards, applied


class Holder(models.Model):
    """A holder is the object that has templates: a policy, Subscription, report or constraint."""

    id = models.BigIntegerField(primary_key=True)
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    group = models.TextField()
    kind = models.TextField()
    namespace = NameField()
    uid = models.TextField()
    created = MomentField(null=True)
    recreated = models.BooleanField(default=False)
    # This sorts later for a newer version of the object.
    version = models.TextField()
    seen_at = MomentField()

    def __str__(self) -> str:
        return f"{self.kind} {self.uid}"

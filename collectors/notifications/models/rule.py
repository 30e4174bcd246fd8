"""A rule says what to send, and where. Its row is also the job that the worker runs for it."""

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Case, Exists, OuterRef, Q, QuerySet, TextField, Value, When
from django.db.models.functions import Concat
from django.utils import timezone

from collectors.clusters.models import Cluster, ClusterQuerySet
from collectors.fields import MomentField
from collectors.findings.models import Finding
from collectors.jobs.job import Job
from collectors.notifications.models.message import Message
from collectors.subjects.judgement import Severity

# A rule counts as failing once one of its messages has been tried this often.
FAILING_AFTER = 3
# A destination that hangs holds a worker's thread, so only this many such rules run at once.
MOST_RETRYING = 4
# These fields choose what a rule is about.
SCOPE = ("kind", "severity", "subjects", "checks", "clusters", "labels", "events")
# These are all the fields that an admin or a fleet file sets, apart from the destination.
SETTINGS: tuple[str, ...] = (
    *SCOPE,
    "name",
    "paused",
    "resolved",
    "quiet_minutes",
    "digest_hour",
    "hourly_cap",
)

RANGES = {"quiet_minutes": (1, 43_200), "digest_hour": (0, 23), "hourly_cap": (1, 1000)}


def _within(name: str) -> list[MinValueValidator | MaxValueValidator]:
    least, most = RANGES[name]
    return [MinValueValidator(least), MaxValueValidator(most)]


class Rule(Job):
    class Kind(models.TextChoices):
        FINDINGS = "findings", "Findings"
        EVENTS = "events", "Events"
        DAILY = "daily", "A daily digest"
        WEEKLY = "weekly", "A weekly digest"

    name = models.CharField(max_length=100, unique=True)
    kind = models.CharField("sends", max_length=8, choices=Kind, default=Kind.FINDINGS)
    paused = models.BooleanField(default=False)
    sealed_destination = models.TextField(editable=False)
    # This is the name of the destination's service, such as Slack. It is all that is ever shown.
    service = models.CharField(max_length=100, editable=False)
    # This is the fleet file that made the rule, if one did.
    fleet_file = models.TextField(default="", editable=False)

    severity = models.CharField(
        max_length=8,
        choices=[(it.value, it.value) for it in Severity],
        default=Severity.WARNING.value,
    )
    subjects = models.JSONField(default=list, blank=True)
    checks = models.JSONField(default=list, blank=True)
    clusters = models.JSONField(default=list, blank=True)
    labels = models.JSONField(default=list, blank=True)
    resolved = models.BooleanField("say when one closes", default=True)
    events = models.TextField(blank=True)
    quiet_minutes = models.PositiveIntegerField(default=60, validators=_within("quiet_minutes"))
    digest_hour = models.PositiveSmallIntegerField(default=8, validators=_within("digest_hour"))
    hourly_cap = models.PositiveSmallIntegerField(default=20, validators=_within("hourly_cap"))

    # The rule has been on, with its present scope, since this time. Earlier events aren't sent.
    started_at = MomentField(default=timezone.now, editable=False)
    # This is when it last searched for missed findings or late events, or last wrote its digest.
    swept_at = MomentField(null=True, editable=False)
    # A rule on events found a match at this time, and waits briefly for more.
    grouping_since = MomentField(null=True, editable=False)
    # A digest has covered the findings up to this id.
    last_finding = models.BigIntegerField(null=True, editable=False)
    # The hourly cap has held news back since this time.
    held_since = MomentField(null=True, editable=False)
    # This is true while Watchkeeper itself fails to write the rule's messages.
    is_broken = models.BooleanField(default=False, editable=False)

    class Meta:
        verbose_name = "notification rule"

    def __str__(self) -> str:
        return self.name

    @property
    def is_digest(self) -> bool:
        return self.kind in (self.Kind.DAILY, self.Kind.WEEKLY)

    def chosen_clusters(self) -> ClusterQuerySet:
        chosen = self._labelled_clusters()
        return chosen.filter(name__in=self.clusters) if self.clusters else chosen

    def chosen_findings(self) -> QuerySet[Finding]:
        """Return the matching findings, open or closed, with what hubs report on the clusters."""
        wanted = {"subject__in": self.subjects, "check_name__in": self.checks}
        found = Finding.objects.filter(
            cluster__in=_real_clusters().order_by(),
            severity_rank__lte=Severity(self.severity).rank,
            **{name: values for name, values in wanted.items() if values},
        )
        if not (self.clusters or self.labels):
            return found
        chosen = self.chosen_clusters().order_by()
        name = Case(
            When(name_on_hub="", then="name"), default="name_on_hub", output_field=TextField()
        )
        # This list doesn't depend on the finding, so the database works it out only once.
        places = chosen.exclude(hub=None).values_list(_place("hub_id", name))
        return found.alias(place=_place("cluster_id", "managed_cluster")).filter(
            Q(cluster__in=chosen)
            | Q(place__in=places)
            # A hub's managed cluster can be named even if it isn't registered.
            | Q(managed_cluster__in=self.clusters, cluster__in=self._labelled_clusters().order_by())
        )

    @classmethod
    def failing(cls) -> QuerySet["Rule"]:
        return cls.objects.filter(Q(is_broken=True) | _has_tried(FAILING_AFTER), paused=False)

    @classmethod
    def to_enqueue(cls) -> list[int]:
        waiting, retrying = super().to_enqueue(), cls.objects.filter(_has_tried(1))
        busy = retrying.filter(Q(queued_at__isnull=False) | Q(lease_until__gte=timezone.now()))
        slow = set(retrying.values_list("pk", flat=True))
        room = max(0, MOST_RETRYING - busy.count()) if slow else 0
        retries = [pk for pk in waiting if pk in slow]
        return [pk for pk in waiting if pk not in slow] + retries[:room]

    def _labelled_clusters(self) -> ClusterQuerySet:
        return _real_clusters().labelled(self.labels)


def _real_clusters() -> ClusterQuerySet:
    return Cluster.objects.live().filter(is_sample=False)


def _place(hub: str, name: Case | str) -> Concat:
    """Join a hub's id and a managed cluster's name on it into one value."""
    return Concat(hub, Value("/"), name, output_field=TextField())


def _has_tried(times: int) -> Exists:
    return Exists(Message.objects.waiting().filter(rule=OuterRef("pk"), attempts__gte=times))

"""These models hold the stored answers, and the job that keeps them up to date."""

from datetime import timedelta

from django.db import models
from django.db.models import Q

from collectors.clusters.models import Cluster
from collectors.clusters.trust import Level, Trust, trust_in
from collectors.fields import MomentField, NameField, from_micros
from collectors.jobs.job import Job
from collectors.subjects.judgement import Problem, Severity
from collectors.subjects.summary import Summary, Tone

LONG_AGO = from_micros(0)
# An assessment that is due still counts as current for this long, while the worker gets to it.
GRACE = timedelta(seconds=15)


class Assessment(models.Model):
    """A subject's latest answer for one cluster."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="assessments", db_index=False)
    subject = models.CharField(max_length=40)

    tone = models.SmallIntegerField(default=Tone.UNKNOWN.value)
    text = models.TextField(default="")
    detail = models.TextField(default="")
    url = models.TextField(default="")
    weight = models.BigIntegerField(default=0)
    figures = models.JSONField(default=dict)
    sources = models.JSONField(default=list)
    # These sources have never been read, so a problem that they first show may be an old one.
    unread_sources = models.JSONField(default=list)
    # These two hold the trust at the time of the assessment, and the tone after it was applied.
    # They are only for the database to sort and count by.
    trust_level = models.SmallIntegerField(default=Level.MISSING.value)
    trusted_tone = models.SmallIntegerField(default=Tone.UNKNOWN.value)

    # This is a digest of the code and the settings that made the assessment.
    rules = models.BigIntegerField(default=0)
    assessed_at = MomentField(default=LONG_AGO)
    # It must be made again at this time: its data changed, or the answer or its trust runs out.
    valid_until = MomentField(default=LONG_AGO)
    # This counts the changes to its data, so that one made during a judgement isn't missed.
    revision = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint("cluster", "subject", name="one_assessment")]
        indexes = [
            models.Index(
                fields=["subject", "rules", "valid_until", "trust_level", "cluster"],
                name="assessment_current",
            ),
            # The fleet page ranks every cluster from this index alone.
            models.Index(
                fields=["cluster", "subject", "trusted_tone", "weight", "rules", "valid_until"],
                name="assessment_ranking",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.subject}: {self.text}"

    @property
    def stored_summary(self) -> Summary:
        """Return the answer as it was judged. `answers.py` gives the one that may be shown."""
        return Summary(Tone(self.tone), self.text, self.url, self.detail, self.weight)


class Finding(models.Model):
    """One problem, from when it began until evidence showed that it had ended.

    `Problem` describes the fields. A problem that comes back is a new finding.
    """

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="findings", db_index=False)
    subject = models.CharField(max_length=40)
    # The column can't be called `check`, as Django's models have a method of that name.
    check_name = NameField()
    kind = NameField()
    namespace = NameField()
    name = NameField()
    key = models.TextField()
    # This is a digest of the check, the object and the key.
    identity = models.BigIntegerField()
    # This is a digest of the subject, the check and the title, which make one row on the page.
    group = models.BigIntegerField()

    severity_rank = models.SmallIntegerField()
    title = models.TextField()
    message = models.TextField()
    fix = models.TextField()
    url = models.TextField()
    managed_cluster = NameField()
    details = models.JSONField()

    sources = models.JSONField()
    # This is false if the last judgement neither reported it firmly nor could close it.
    was_confirmed = models.BooleanField()
    since = MomentField()
    until = MomentField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                "cluster", "subject", "identity", condition=Q(until=None), name="one_open_finding"
            )
        ]
        indexes = [
            models.Index(fields=["cluster", "until"], name="finding_by_cluster"),
            models.Index(fields=["until", "severity_rank", "since", "id"], name="finding_in_order"),
            # The findings page groups the open ones from this index alone.
            models.Index(
                fields=[
                    *("until", "group", "severity_rank", "since"),
                    *("cluster", "subject", "check_name"),
                ],
                name="finding_by_group",
            ),
        ]

    def __str__(self) -> str:
        return self.title

    @property
    def severity(self) -> Severity:
        return list(Severity)[self.severity_rank]

    @property
    def trust(self) -> Trust:
        return trust_in(self.cluster, self.sources, whole_cluster=False)

    def as_problem(self) -> Problem:
        return Problem(
            *(self.check_name, self.kind, self.namespace, self.name),
            severity=self.severity,
            title=self.title,
            message=self.message,
            fix=self.fix,
            url=self.url,
            key=self.key,
            managed_cluster=self.managed_cluster,
            since=self.since,
            sources=self.sources,
            details=self.details,
        )


class Assessor(Job):
    """The one row that schedules the worker's round of the assessments that are due."""

    def __str__(self) -> str:
        return "assessor"

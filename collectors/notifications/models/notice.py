"""A notice records what one rule has reported about one fault, and what it has yet to report."""

from datetime import datetime, timedelta
from enum import StrEnum

from django.db import models
from django.db.models import Q

from collectors.fields import MomentField
from collectors.findings.models import Finding

# A fault is flapping from its fifth opening or closing, until it has not changed for an hour.
FLAPS_AT, STEADY_AFTER = 5, timedelta(hours=1)
# A source that fails for less than this, and recovers before a message is written, isn't sent.
SHORTEST_OUTAGE = timedelta(minutes=2)


class News(StrEnum):
    """These are the things that a message can say of a fault, in the order of its title."""

    OPENED = "New"
    WORSE = "Worse"
    FLAPPING = "Flapping"
    STEADY = "Steady now, and still open"
    ALREADY_OPEN = "Already open"
    BRIEF = "Came and went"
    RESOLVED = "Resolved"
    DROPPED = "No longer reported by this version of Watchkeeper"

    @property
    def is_over(self) -> bool:
        return self in (News.BRIEF, News.RESOLVED, News.DROPPED)


class Notice(models.Model):
    """A fault that comes back is a new finding, but it keeps its notice.

    Notices are written only while their cluster is locked.
    """

    class Reported(models.TextChoices):
        NOTHING = ""
        OPEN = "open"
        FLAPPING = "flapping"

    class Cause(models.TextChoices):
        EVIDENCE = ""
        WORSENED = "worsened"
        # The cluster didn't change. The rule, the cluster or this version of Watchkeeper is new.
        BACKLOG = "backlog"
        # The finding closed only because another took its place, as when a source fails anew.
        REPLACED = "replaced"

    # With a constraint, deleting a rule could fail a judgement that is being stored meanwhile.
    rule = models.ForeignKey(
        "Rule", models.CASCADE, related_name="notices", db_index=False, db_constraint=False
    )
    # This identifies the fault. `faults.fault_of` gives it.
    key = models.BigIntegerField()
    finding = models.ForeignKey(Finding, models.CASCADE, related_name="notices")

    # These describe the latest change.
    cause = models.CharField(max_length=8, choices=Cause, default=Cause.EVIDENCE)
    changed_at = MomentField()
    # A transition is an opening or a closing. The count starts again after a steady hour.
    last_transition = MomentField()
    transitions = models.PositiveIntegerField(default=0)
    # The notice has waited to be sent since this time. It is in the future while the fault flaps.
    waiting_since = MomentField(null=True)

    reported = models.CharField(max_length=8, choices=Reported, default=Reported.NOTHING)
    # This is the worst severity that was sent, so one that goes up and down is sent only once.
    reported_rank = models.SmallIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint("rule", "key", name="one_notice")]
        indexes = [
            models.Index(
                fields=["rule", "waiting_since"],
                condition=Q(waiting_since__isnull=False),
                name="notice_waiting",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.key}: {self.reported or 'not reported'}"

    def record(self, finding: Finding, cause: Cause, now: datetime, *, is_transition: bool) -> None:
        """Note a change. A fault that is still waiting for its first message keeps its cause."""
        is_unsent = self.waiting_since and not self.reported
        if not is_unsent or (is_transition and self.cause != self.Cause.BACKLOG):
            self.cause = cause
        self.finding, self.changed_at = finding, now
        self.waiting_since = min(self.waiting_since or now, now)
        if is_transition or not self.transitions:
            self.transitions = (
                self.transitions + 1 if self.transitions and not self._is_steady(now) else 1
            )
            self.last_transition = now

    def take_news(self, now: datetime) -> News | None:
        """Return what a message should say now, if anything, and mark that as reported."""
        is_flapping = self.transitions >= FLAPS_AT and not self._is_steady(now)
        if news := self._news(is_flapping):
            rank = self.finding.severity_rank
            self.reported_rank = min(self.reported_rank, rank) if self.reported else rank
        steady = self.Reported.NOTHING if self.finding.until else self.Reported.OPEN
        self.reported = self.Reported.FLAPPING if is_flapping else steady
        self.waiting_since = self.last_transition + STEADY_AFTER if is_flapping else None
        return news

    def _news(self, is_flapping: bool) -> News | None:
        finding, was_flapping = self.finding, self.reported == self.Reported.FLAPPING
        if is_flapping and not was_flapping:
            return News.FLAPPING
        if self.reported and not finding.until and finding.severity_rank < self.reported_rank:
            return News.WORSE
        if is_flapping:
            return None
        if finding.until:
            return self._ending(finding.until - finding.since)
        if self.reported:
            return News.STEADY if was_flapping else None
        if self.cause == self.Cause.BACKLOG:
            return News.ALREADY_OPEN
        return News.WORSE if self.cause == self.Cause.WORSENED else News.OPENED

    def _ending(self, lasted: timedelta) -> News | None:
        if self.cause == self.Cause.REPLACED:
            return None
        if self.cause == self.Cause.BACKLOG:
            return News.DROPPED if self.reported else None
        if self.reported:
            return News.RESOLVED
        return (
            None if self.finding.subject == "sources" and lasted < SHORTEST_OUTAGE else News.BRIEF
        )

    def _is_steady(self, now: datetime) -> bool:
        return now - self.last_transition >= STEADY_AFTER

"""A notice is what one rule has said of one problem, and whether it has more to say."""

from datetime import datetime, timedelta
from enum import StrEnum

from django.db import models
from django.db.models import Q

from collectors.fields import MomentField, digest
from collectors.findings.models import Finding

# A problem flaps once it has opened or closed this many times, and until it stays as it is a while.
FLAPS_AT, CALM_AFTER = 5, timedelta(hours=1)
# A source that fails for less than this, and recovers before anything was said, is no news.
BLIP = timedelta(minutes=2)


class News(StrEnum):
    """This is what a message can say of a problem, in the order in which it says them."""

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
    """A problem that comes back is a new finding, but it keeps its notice.

    Notices are written only while their cluster is locked.
    """

    class Told(models.TextChoices):
        NOTHING = ""
        OPEN = "open"
        FLAPPING = "flapping"

    class Cause(models.TextChoices):
        EVIDENCE = ""
        WORSENED = "worsened"
        # The cluster didn't change. The rule, the cluster or this version of Watchkeeper is new.
        BACKLOG = "backlog"
        # A source stopped failing in one way, but only because it now fails in another.
        REPLACED = "replaced"

    # With a constraint, deleting a rule could fail a judgement that is being stored meanwhile.
    rule = models.ForeignKey(
        "Rule", models.CASCADE, related_name="notices", db_index=False, db_constraint=False
    )
    key = models.BigIntegerField()
    finding = models.ForeignKey(Finding, models.CASCADE, related_name="notices")

    # These describe the latest change. `turns` counts the openings and closings since a calm.
    cause = models.CharField(max_length=8, choices=Cause, default=Cause.EVIDENCE)
    changed_at = MomentField()
    turned_at = MomentField()
    turns = models.PositiveIntegerField(default=0)
    # From this time on, there may be something to say.
    waiting_since = MomentField(null=True)

    told = models.CharField(max_length=8, choices=Told, default=Told.NOTHING)
    # This is the worst severity that was told, so that one which wavers is told only once.
    told_rank = models.SmallIntegerField(default=0)
    told_at = MomentField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint("rule", "key", name="one_notice")]
        indexes = [
            models.Index(
                fields=["rule", "waiting_since"],
                condition=Q(waiting_since__isnull=False),
                name="notice_waiting",
            ),
            models.Index(fields=["rule", "told_at"], name="notice_told"),
        ]

    def __str__(self) -> str:
        return f"{self.key}: {self.told or 'not told'}"

    @staticmethod
    def key_of(finding: Finding) -> int:
        return digest(finding.cluster_id, finding.subject, finding.identity)

    def record(self, finding: Finding, cause: Cause, now: datetime, *, turns: bool) -> None:
        """Note a change of the finding. It `turns` if it opened or closed."""
        is_untold_backlog = self.cause == self.Cause.BACKLOG and not self.told
        self.cause = self.cause if is_untold_backlog and self.waiting_since else cause
        self.finding, self.changed_at = finding, now
        self.waiting_since = min(self.waiting_since or now, now)
        if turns or not self.turns:
            self.turns = self.turns + 1 if self.turns and not self._is_calm(now) else 1
            self.turned_at = now

    def take_news(self, now: datetime) -> News | None:
        """Return what there is to say now, and count it as said."""
        is_flapping = self.turns >= FLAPS_AT and not self._is_calm(now)
        if news := self._news(is_flapping):
            rank = self.finding.severity_rank
            self.told_rank, self.told_at = min(self.told_rank, rank) if self.told else rank, now
        steady = self.Told.NOTHING if self.finding.until else self.Told.OPEN
        self.told = self.Told.FLAPPING if is_flapping else steady
        self.waiting_since = self.turned_at + CALM_AFTER if is_flapping else None
        return news

    def _news(self, is_flapping: bool) -> News | None:
        finding, was_flapping = self.finding, self.told == self.Told.FLAPPING
        if is_flapping and not was_flapping:
            return News.FLAPPING
        if self.told and not finding.until and finding.severity_rank < self.told_rank:
            return News.WORSE
        if is_flapping:
            return None
        if finding.until:
            return self._ending(finding.until - finding.since)
        if self.told:
            return News.STEADY if was_flapping else None
        if self.cause == self.Cause.BACKLOG:
            return News.ALREADY_OPEN
        return News.WORSE if self.cause == self.Cause.WORSENED else News.OPENED

    def _ending(self, lasted: timedelta) -> News | None:
        if self.cause == self.Cause.REPLACED:
            return None
        if self.cause == self.Cause.BACKLOG:
            return News.DROPPED if self.told else None
        if self.told:
            return News.RESOLVED
        return None if self.finding.subject == "sources" and lasted < BLIP else News.BRIEF

    def _is_calm(self, now: datetime) -> bool:
        return now - self.turned_at >= CALM_AFTER

"""This decides how long notices wait, so that what happens together is sent as one message."""

from datetime import datetime, timedelta

from django.db.models import Count, Max, Min, Q, QuerySet

from collectors.clusters.models import Source, State
from collectors.findings.assessing import due_assessments
from collectors.findings.models import GRACE
from collectors.notifications.models import Notice, Rule
from collectors.subjects.registry import subjects

# A rule waits until nothing has changed for this long.
QUIET_WAIT = timedelta(seconds=20)
# A message must leave within a minute of its first finding. The rest is for writing and sending it.
LONGEST_WAIT = timedelta(seconds=50)
# A poll and its judgement may end this long after the poll was due.
POLL_TAKES = timedelta(seconds=10)
LONGEST_SUMMARY_WAIT = timedelta(minutes=15)

_IS_BACKLOG = Q(cause=Notice.Cause.BACKLOG)


def waiting_news(rule: Rule, now: datetime) -> tuple[QuerySet[Notice], datetime | None]:
    """Return the notices of changes on the clusters, and when to send them, if there are any."""
    waiting = rule.notices.filter(~_IS_BACKLOG, waiting_since__lte=now)
    first, latest = waiting.aggregate(Min("waiting_since"), Max("changed_at")).values()
    if first is None:
        return waiting, None
    is_complete_at = max(latest + QUIET_WAIT, first + _polling_round(rule))
    return waiting, min(is_complete_at, first + LONGEST_WAIT)


def ready_summary(rule: Rule, now: datetime) -> QuerySet[Notice] | None:
    """Return the notices of what was already open, once no more of them are on their way."""
    waiting = rule.notices.filter(_IS_BACKLOG, waiting_since__lte=now)
    first, latest = waiting.aggregate(Min("waiting_since"), Max("changed_at")).values()
    if first is None:
        return None
    if now - first >= LONGEST_SUMMARY_WAIT:
        return waiting
    return None if now - latest < QUIET_WAIT or _is_catching_up(rule, now) else waiting


def _polling_round(rule: Rule) -> timedelta:
    """Return how long the rule's other clusters may take to show the same problem."""
    polled = rule.chosen_clusters().filter(paused=False)
    count, interval = polled.aggregate(Count("pk"), Max("poll_interval")).values()
    return timedelta(seconds=interval) + POLL_TAKES if count > 1 else timedelta()


def _is_catching_up(rule: Rule, now: datetime) -> bool:
    """Say whether a first poll, or a judgement by a new Watchkeeper, is still to come."""
    clusters = rule.chosen_clusters()
    polled = Source.objects.filter(cluster__in=clusters.filter(paused=False).order_by())
    if polled.filter(Q(outcome=State.PENDING) | Q(outcome=State.OK, behind=True)).exists():
        return True
    return any(due_assessments(clusters, list(subjects.values()), now - GRACE).values())

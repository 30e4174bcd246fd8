"""This decides when notices become a message, so that what belongs together is told together."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Count, Max, Min, Q, QuerySet

from collectors.clusters.models import Source, State
from collectors.findings.assessing import due_assessments
from collectors.findings.models import GRACE
from collectors.notifications.models import Notice, Rule
from collectors.storage.bulk import ids_in
from collectors.subjects.registry import subjects


class Patience(NamedTuple):
    """Notices are told after a `lull` in the changes, or once the first has waited `longest`."""

    lull: timedelta
    longest: timedelta

    def ends(self, waits: Iterable[tuple[datetime, datetime]]) -> datetime:
        """Each wait is the time of a first change, and that of the latest."""
        firsts, latests = zip(*waits, strict=True)
        end: datetime = min(max(latests) + self.lull, min(firsts) + self.longest)
        return end


FOR_NEWS = Patience(timedelta(seconds=20), timedelta(seconds=45))
# A fleet is polled over minutes, so a problem that strikes all of it shows bit by bit. Once this
# many findings of one problem have just been told, the rest follow together.
SPREADING_AT = 5
FOR_SPREAD = Patience(timedelta(seconds=45), timedelta(minutes=10))
FOR_SUMMARY = Patience(timedelta(seconds=20), timedelta(minutes=15))

_IS_BACKLOG = Q(cause=Notice.Cause.BACKLOG)


def news_to_tell(rule: Rule, now: datetime) -> tuple[QuerySet[Notice] | None, list[datetime]]:
    """Return the notices that are ready, if any, and the times at which others will be."""
    waiting = rule.notices.filter(~_IS_BACKLOG, waiting_since__lte=now)
    rows = waiting.values_list("finding__group").annotate(Min("waiting_since"), Max("changed_at"))
    if not (waits := {group: (first, latest) for group, first, latest in rows}):
        return None, []
    spreading = _spreading(rule, now).intersection(waits)
    ends = {group: FOR_SPREAD.ends([waits[group]]) for group in spreading}
    if others := waits.keys() - spreading:
        ends |= dict.fromkeys(others, FOR_NEWS.ends(waits[group] for group in others))
    ready = [group for group, end in ends.items() if end <= now]
    later = [end for end in ends.values() if end > now]
    return waiting.filter(finding__group__in=ids_in(ready)) if ready else None, later


def summary_to_tell(rule: Rule, now: datetime) -> QuerySet[Notice] | None:
    """Return the notices of what was already open, once no more of them are on their way."""
    waiting = rule.notices.filter(_IS_BACKLOG, waiting_since__lte=now)
    first, latest = waiting.aggregate(Min("waiting_since"), Max("changed_at")).values()
    if first is None or FOR_SUMMARY.ends([(first, latest)]) > now:
        return None
    return None if now - first < FOR_SUMMARY.longest and _is_catching_up(rule, now) else waiting


def _spreading(rule: Rule, now: datetime) -> set[int]:
    told = rule.notices.filter(told_at__gt=now - FOR_SPREAD.longest).values_list("finding__group")
    return {group for group, count in told.annotate(Count("pk")) if count >= SPREADING_AT}


def _is_catching_up(rule: Rule, now: datetime) -> bool:
    """Say whether a first poll, or a judgement by a new Watchkeeper, is still to come."""
    clusters = rule.chosen_clusters()
    polled = Source.objects.filter(cluster__in=clusters.filter(paused=False).order_by())
    if polled.filter(Q(outcome=State.PENDING) | Q(outcome=State.OK, behind=True)).exists():
        return True
    return any(due_assessments(clusters, list(subjects.values()), now - GRACE).values())

"""A window is the time that a list covers. For a snapshot, it ends at the time of capture."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from django.db.models import BigIntegerField, Expression, ExpressionWrapper, Q, Value
from django.db.models.functions import Coalesce, Greatest, Least
from django.db.models.lookups import GreaterThanOrEqual
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.fields import micros, to_micros
from collectors.policies.models import Membership
from collectors.policies.records import BEGINNING

MICROSECOND = timedelta(microseconds=1)
_MONTH = timedelta(days=30) // MICROSECOND


def not_ended_before(time: datetime | Expression, end: str = "end") -> Q:
    """Match the rows whose `end` is null, or is no earlier than this time.

    It is written so that no index on `end` can serve it, as the template's index is far better.
    """
    bound = to_micros(time) if isinstance(time, datetime) else time
    return Q(GreaterThanOrEqual(Coalesce(micros(end), _number(2**62)), bound))


@dataclass(frozen=True)
class Window:
    """A window builds conditions and expressions for any model that has a `cluster`."""

    length: timedelta | None = None
    since: datetime | None = None
    until: datetime | None = None
    now: datetime = field(default_factory=timezone.now)

    def bounds(self, cluster: Cluster) -> tuple[datetime, datetime]:
        present = cluster.captured_at if cluster.is_snapshot and cluster.captured_at else self.now
        end = max(BEGINNING, min(present, self.until or present))
        return max(BEGINNING, self.since or (end - self.length if self.length else BEGINNING)), end

    @property
    def present(self) -> Any:
        captured_at = micros("cluster__policy_membership__captured_at")
        return Coalesce(captured_at, _number(to_micros(self.now)))

    @property
    def end(self) -> Any:
        return Least(self.present, _number(to_micros(self.until))) if self.until else self.present

    @property
    def start(self) -> Any:
        if self.since or not self.length:
            return _number(to_micros(max(BEGINNING, self.since or BEGINNING)))
        return self.end - _number(self.length // MICROSECOND)

    def events(self) -> Q:
        """Match the window's events. Only `until` ends it, as a cluster's clock may be ahead."""
        from_start = Q(GreaterThanOrEqual(micros("time"), self.start))
        return from_start & Q(time__lt=self.until) if self.until else from_start

    def overlapping(self) -> Q:
        """Match the spans, intervals or episodes that lie at least partly in the window."""
        unfinished = not_ended_before(self.start)
        return unfinished & Q(start__lt=self.until) if self.until else unfinished

    def ongoing(self) -> Q:
        """Match the episodes that are going on now, whatever the range. Deletion ends one."""
        snapshots = Membership.objects.filter(captured_at__isnull=False).values("cluster")
        by_index = Q(end__gte=self.now) | Q(cluster__in=snapshots)
        return by_index & Q(GreaterThanOrEqual(micros("end"), self.present), template__gone=False)

    def age(self, steps: int) -> Expression:
        """Return how many steps an event lies before the end. With no start, they span a month."""
        length = self.end - self.start if self.since or self.length else _number(_MONTH)
        step = Greatest(length / _number(steps), _number(1))
        return ExpressionWrapper((self.end - micros("time")) / step, BigIntegerField())

    def overlap(self) -> Any:
        """Return how many microseconds of an interval lie in the window."""
        end = Least(Coalesce(micros("end"), self.end), self.end)
        return Greatest(end - Greatest(micros("start"), self.start), _number(0))


def _number(value: int) -> Value:
    return Value(value, BigIntegerField())

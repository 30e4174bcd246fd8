"""The time that a page covers. It ends at each cluster's own present, as snapshots stand still."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from django.db.models import BigIntegerField, Case, Q, When
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.fields import to_micros
from collectors.policies.tracker import BEGINNING


class Window:
    def __init__(
        self,
        clusters: Sequence[Cluster],
        length: timedelta | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> None:
        self.clusters = {cluster.pk: cluster for cluster in clusters}
        self.until = until
        present = timezone.now()
        now_on = {each.pk: each.now() if each.is_snapshot else present for each in clusters}
        self.end = {pk: max(BEGINNING, min(now, until or now)) for pk, now in now_on.items()}
        self.start = {
            pk: max(BEGINNING, since or (end - length if length else BEGINNING))
            for pk, end in self.end.items()
        }

    def events(self) -> Q:
        """Open-ended unless `until` is given: a cluster's clock may be ahead of ours."""
        return self._each("time__gte") & (Q(time__lt=self.until) if self.until else Q())

    def overlapping(self) -> Q:
        """Spans and episodes."""
        unfinished = Q(cluster__in=self.clusters, end=None)
        return (self._each("end__gte") | unfinished) & (
            Q(start__lt=self.until) if self.until else Q()
        )

    @property
    def drawn(self) -> timedelta:
        """What a sparkline covers: the window, or the last month of one without a start."""
        lengths = [self.end[pk] - start for pk, start in self.start.items() if start > BEGINNING]
        return max(lengths, default=timedelta(days=30))

    def end_in_sql(self) -> Case:
        cases = (When(cluster__in=pks, then=to_micros(end)) for end, pks in _inverted(self.end))
        return Case(*cases, default=0, output_field=BigIntegerField())

    def _each(self, lookup: str) -> Q:
        each = (Q(cluster__in=pks, **{lookup: start}) for start, pks in _inverted(self.start))
        return Q(Q(pk__in=[]), *each, _connector=Q.OR)


def _inverted(times: dict[int, datetime]) -> Iterable[tuple[datetime, list[int]]]:
    """Live clusters share their times, and so need one condition between them."""
    clusters = defaultdict(list)
    for pk, time in times.items():
        clusters[time].append(pk)
    return clusters.items()


def ongoing(window: Window) -> Q:
    """The episodes that are going on now, whatever the window's range."""
    return Window(list(window.clusters.values()), timedelta(microseconds=1)).overlapping()

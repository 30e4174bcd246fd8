"""A selection turns the filters into the clusters, the range and the queries behind a view."""

from copy import copy
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q, QuerySet
from django.db.models.expressions import RawSQL
from django.utils import timezone
from django.utils.functional import cached_property

from collectors.clusters.labels import having_labels
from collectors.clusters.models import Cluster, ClusterQuerySet
from collectors.clusters.trust import with_sources
from collectors.events.models import Event, Pattern
from collectors.events.present import presents_of
from collectors.storage.bulk import ids_in
from dashboard.events.filters import COLUMNS, RANGES, EventFilters, PageFilters
from dashboard.events.plan import Condition, among, between, events_where, few_for, implied_by
from dashboard.events.search import Search
from dashboard.events.spelling import reasons_containing, with_stored_spellings
from dashboard.web.params import BadParameters, check_range


@dataclass(frozen=True)
class Selection:
    """The table, the chart, the patterns and the exports of a view share one selection."""

    filters: PageFilters
    clusters: list[Cluster]
    since: datetime | None
    until: datetime | None
    search: Search | None
    pattern: Pattern | None = None

    @classmethod
    def of(cls, user: Any, filters: PageFilters) -> "Selection":
        """Select for the page, which forgives letter case, and whose search finds reasons too."""
        visible = Cluster.objects.visible_to(user)
        clusters = _chosen(visible, filters)
        check_range(filters.since, filters.until)
        if filters.range and (filters.since or filters.until):
            raise BadParameters(range="Give a preset or exact times, not both.")
        since = _start_of(RANGES[filters.range], clusters) if filters.range else filters.since
        search = Search(filters.q, reasons_containing(filters.q)) if filters.q else None
        pattern = _pattern_of(filters, visible)
        return cls(with_stored_spellings(filters), clusters, since, filters.until, search, pattern)

    @classmethod
    def for_api(cls, user: Any, filters: EventFilters) -> "Selection":
        """Select for the API, whose filters are exact, and whose range is one of last seen."""
        check_range(filters.since, filters.until)
        exact = PageFilters(**filters.model_dump(), ongoing=False)
        visible = Cluster.objects.visible_to(user)
        search, pattern = Search(filters.q) if filters.q else None, _pattern_of(exact, visible)
        return cls(exact, _chosen(visible, filters), filters.since, filters.until, search, pattern)

    @property
    def cluster_ids(self) -> RawSQL:
        """Return the right side of a `cluster__in` filter."""
        return ids_in([cluster.pk for cluster in self.clusters])

    @cached_property
    def clusters_with_sources(self) -> list[Cluster]:
        """Return copies, as the caller's clusters may still need the statuses of other sources."""
        return with_sources(map(copy, self.clusters), "events")

    @property
    def is_live(self) -> bool:
        """Say whether polls can still add to this selection."""
        is_over = self.until is not None and self.until < timezone.now()
        return not is_over and any(not cluster.is_snapshot for cluster in self.clusters)

    @property
    def column_filters(self) -> dict[str, Condition]:
        found = {}
        for column in COLUMNS:
            if wanted := getattr(self.filters, column):
                found[column] = among(column, wanted)
            if unwanted := getattr(self.filters, f"not_{column}"):
                found[f"not_{column}"] = Condition(~among(column, unwanted).test)
        return found

    def events(self) -> QuerySet[Event]:
        """Return the events, planned for reading a page at a time in the order of the sort."""
        return self._where(self._in_range(), self.filters.sort.removeprefix("-"))

    def events_to_count(self) -> QuerySet[Event]:
        """Return the same events, planned for reading them all in any order."""
        return self._where(self._in_range(), sort=None)

    def _in_range(self) -> list[Condition]:
        last_seen = Q(last_seen__gte=self.since) if self.since else Q()
        if self.until and self.filters.ongoing:
            return between(last_seen, Q(first_seen__lt=self.until))
        return between(last_seen & (Q(last_seen__lt=self.until) if self.until else Q()), Q())

    def _where(self, conditions: list[Condition], sort: str | None) -> QuerySet[Event]:
        """The search goes last, as it is the most costly to check."""
        conditions += [among("cluster_id", [cluster.pk for cluster in self.clusters])]
        conditions += self.column_filters.values()
        conditions += implied_by(sort, reason=self.filters.reason, kind=self.filters.kind)
        if self.pattern and self.filters.pattern is not None:
            test = Q(pattern=self.pattern)
            conditions.append(Condition(test, [test]))
        elif it := self.pattern:
            alike = Pattern.objects.filter(reason=it.reason, kind=it.kind, problem=it.problem)
            conditions.append(among("reason", [it.reason]))
            conditions.append(Condition(Q(pattern__in=alike)))
        if self.search:
            conditions.append(self.search.condition(few_for(sort), for_a_page=sort is not None))
        return events_where(conditions, sort)


def present_of(clusters: list[Cluster]) -> datetime:
    """Return the time that presets count back from: now, unless all the clusters are snapshots."""
    if not clusters or any(not cluster.is_snapshot for cluster in clusters):
        return timezone.now()
    return max(presents_of(clusters).values())


def _chosen(visible: ClusterQuerySet, filters: EventFilters) -> list[Cluster]:
    chosen = visible.labelled(filters.label).exclude(name__in=filters.not_cluster)
    if filters.cluster:
        chosen = chosen.filter(name__in=filters.cluster)
    if filters.not_label:
        has_any = Q(*(having_labels([it]) for it in filters.not_label), _connector=Q.OR)
        chosen = chosen.exclude(pk__in=Cluster.objects.filter(has_any).values("pk"))
    return list(chosen.defer("ca_certificate", "sealed_secrets"))


def _start_of(span: timedelta, clusters: list[Cluster]) -> datetime:
    """A range of days starts on the hour, so that the hourly rollup can draw it."""
    start = present_of(clusters) - span
    return start.replace(minute=0, second=0, microsecond=0) if span.days > 1 else start


def _pattern_of(filters: PageFilters, visible: ClusterQuerySet) -> Pattern | None:
    name = "group" if filters.pattern is None else "pattern"
    if (digest := getattr(filters, name)) is None:
        return None
    if pattern := Pattern.objects.filter(digest=digest, sighting__cluster__in=visible).first():
        return pattern
    raise BadParameters(**{name: "No stored event has this pattern."})

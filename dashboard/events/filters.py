"""The parameters that choose events, and the selection that they make."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal

from django.db.models import Q, QuerySet
from django.utils import timezone
from pydantic import AfterValidator, Field

from collectors.clusters.models import Cluster
from collectors.clusters.trust import with_sources
from collectors.events.models import Event, Pattern
from dashboard.events.plan import Condition, among, between, events_where, few_for, implied_by
from dashboard.events.search import Search
from dashboard.events.table import SORTS
from dashboard.web.params import BadParameters, Params, Time

COLUMNS = ("namespace", "type", "reason", "kind", "object", "node", "source")
FIELDS = ("cluster", "label", *COLUMNS)
RANGES = {
    "15m": timedelta(minutes=15),
    "1h": timedelta(hours=1),
    "6h": timedelta(hours=6),
    "24h": timedelta(hours=24),
    "7d": timedelta(days=7),
    "30d": timedelta(days=30),
}


def _one_of(*choices: str, signed: bool = False) -> AfterValidator:
    def check(value: str) -> str:
        if (value.removeprefix("-") if signed else value) not in choices:
            raise ValueError(f"Use one of: {', '.join(choices)}")
        return value

    return AfterValidator(check)


Digest = Annotated[int, Field(ge=-(2**63), lt=2**63)]


class EventFilters(Params):
    cluster: list[str] = []
    label: list[str] = Field([], description="A cluster's label, as key=value.")
    namespace: list[str] = []
    type: list[str] = []
    reason: list[str] = []
    kind: list[str] = []
    object: list[str] = Field([], description="A bare name.")
    node: list[str] = []
    source: list[str] = []
    not_cluster: list[str] = []
    not_label: list[str] = []
    not_namespace: list[str] = []
    not_type: list[str] = []
    not_reason: list[str] = []
    not_kind: list[str] = []
    not_object: list[str] = []
    not_node: list[str] = []
    not_source: list[str] = []
    q: str = Field("", max_length=2000, description="Part of the message or the object's name.")
    since: Time | None = Field(None, description="Last seen at or after this.")
    until: Time | None = Field(None, description="Last seen before this.")
    sort: Annotated[str, _one_of(*SORTS, signed=True)] = Field(
        "-last_seen", description=f"One of {', '.join(SORTS)}, with - for descending."
    )


class PageFilters(EventFilters):
    range: Annotated[str, _one_of(*RANGES)] | None = None
    ongoing: bool = False  # also the events that went on repeating after `until`
    pattern: Digest | None = None
    group: Digest | None = None  # every pattern with this one's reason and kind
    view: Literal["events", "patterns"] = "events"
    format: Literal["csv", "jsonl"] | None = None
    cursor: str | None = None


@dataclass(frozen=True)
class Selection:
    """What some filters choose for some user. The table, chart, patterns and exports share it."""

    filters: PageFilters
    clusters: list[Cluster]
    since: datetime | None
    search: Search | None
    pattern: Pattern | None

    @classmethod
    def of(cls, user: Any, filters: PageFilters) -> "Selection":
        if filters.since and filters.until and filters.until < filters.since:
            raise BadParameters(until="This is before the start of the range.")
        if filters.range and (filters.since or filters.until):
            raise BadParameters(range="Give a preset or exact times, not both.")
        visible = with_sources(Cluster.objects.visible_to(user), "events")
        clusters = [cluster for cluster in visible if _is_chosen(cluster, filters)]
        since = _start_of(RANGES[filters.range], clusters) if filters.range else filters.since
        search = Search(filters.q) if filters.q else None
        return cls(filters, clusters, since, search, _pattern_of(filters, visible))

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
        """For the table, which reads a page of them at a time."""
        until, sort = self.filters.until, self.filters.sort.removeprefix("-")
        last_seen = Q(last_seen__gte=self.since) if self.since else Q()
        first_seen = Q(first_seen__lt=until) if until and self.filters.ongoing else Q()
        if until and not first_seen:
            last_seen &= Q(last_seen__lt=until)
        return self._where(between(last_seen, first_seen), sort)

    def during(self, low: int, high: int) -> QuerySet[Event]:
        """For counting: all that may have an occurrence in this time, in microseconds."""
        times = between(Q(last_seen__gte=low), Q(first_seen__lt=high))
        return self._where(times, sort=None)

    def _where(self, conditions: list[Condition], sort: str | None) -> QuerySet[Event]:
        """The search goes last, as it is the dearest to check."""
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


def now_of(clusters: list[Cluster]) -> datetime:
    return max((cluster.now() for cluster in clusters), default=timezone.now())


def _is_chosen(cluster: Cluster, filters: EventFilters) -> bool:
    return (
        (not filters.cluster or cluster.name in filters.cluster)
        and cluster.name not in filters.not_cluster
        and cluster.has_labels(filters.label)
        and not any(cluster.has_labels([label]) for label in filters.not_label)
    )


def _start_of(span: timedelta, clusters: list[Cluster]) -> datetime:
    """A range of days starts on the hour, so that the hourly rollup can draw it."""
    start = now_of(clusters) - span
    return start.replace(minute=0, second=0, microsecond=0) if span.days > 1 else start


def _pattern_of(filters: PageFilters, visible: list[Cluster]) -> Pattern | None:
    name, digest = (
        ("group", filters.group) if filters.pattern is None else ("pattern", filters.pattern)
    )
    if digest is None:
        return None
    if pattern := Pattern.objects.filter(digest=digest, sighting__cluster__in=visible).first():
        return pattern
    raise BadParameters(**{name: "No stored event has this pattern."})

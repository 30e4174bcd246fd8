"""This adds up the report's lines. Each is a replica, which is one policy on one cluster."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, Self

from django.db.models import QuerySet

from collectors.clusters.models import Cluster
from collectors.fields import from_micros
from collectors.policies.models import Template
from collectors.storage.bulk import chunks
from dashboard.policies.report.gaps import ClusterGaps
from dashboard.policies.report.scope import Scope
from dashboard.policies.report.stretches import REASONS, Standing, Stretch, flatten
from dashboard.policies.report.timelines import TemplateFacts, Timelines

REPLICAS_AT_ONCE = 2000

Key = tuple[str, str, str, str, int]


@dataclass(slots=True)
class Times:
    """These are microseconds. For one replica, they add up to the length of the period."""

    compliant: int = 0
    noncompliant: int = 0
    unknown: int = 0

    @classmethod
    def of(cls, stretches: Sequence[Stretch]) -> Self:
        times = cls()
        for start, end, standing in stretches:
            if standing is Standing.COMPLIANT:
                times.compliant += end - start
            elif standing is Standing.NONCOMPLIANT:
                times.noncompliant += end - start
            else:
                times.unknown += end - start
        return times

    def add(self, other: "Times") -> None:
        self.compliant += other.compliant
        self.noncompliant += other.noncompliant
        self.unknown += other.unknown

    @property
    def total(self) -> int:
        return self.compliant + self.noncompliant + self.unknown

    @property
    def seconds(self) -> tuple[float, float, float]:
        return self.compliant / 1e6, self.noncompliant / 1e6, self.unknown / 1e6


class StatedGap(NamedTuple):
    start: datetime
    end: datetime
    reason: str


@dataclass(slots=True)
class Replica:
    """At each moment it has the worst standing of its templates. `measure` gives it `stretches`."""

    cluster: Cluster
    templates: list[TemplateFacts]
    stretches: list[Stretch] = field(default_factory=list)

    @property
    def policy(self) -> str:
        return self.templates[0].policy

    @property
    def origin(self) -> str:
        return self.templates[0].origin

    @property
    def place(self) -> str:
        return self.templates[0].managed_cluster or self.cluster.name

    @property
    def key(self) -> Key:
        first = self.templates[0]
        return first.policy, first.origin, self.place, self.cluster.name, first.replica_key

    @property
    def times(self) -> Times:
        return Times.of(self.stretches)

    @property
    def gaps(self) -> list[StatedGap]:
        """Return all of its unknown time."""
        return [
            StatedGap(from_micros(start), from_micros(end), REASONS[standing])
            for start, end, standing in self.stretches
            if standing in REASONS
        ]

    def listed_in(self, column: str) -> list[str]:
        """Return its `standards`, `categories` or `controls`."""
        return sorted({line for it in self.templates for line in getattr(it, column).splitlines()})


def replicas_of(scope: Scope, templates: QuerySet[Template]) -> list[Replica]:
    """Return the replicas in the report's order, not yet measured."""
    grouped = defaultdict(list)
    for template in TemplateFacts.load(templates):
        grouped[template.replica_key].append(template)
    found = (Replica(scope.clusters[each[0].cluster], each) for each in grouped.values())
    return sorted(found, key=lambda replica: replica.key)


def measure(scope: Scope, replicas: Sequence[Replica]) -> Iterator[list[Replica]]:
    """Yield copies of the replicas with their stretches, a batch at a time."""
    gaps = ClusterGaps(scope, {(it.cluster.pk, it.templates[0].managed_cluster) for it in replicas})
    for batch in chunks(replicas, REPLICAS_AT_ONCE):
        timelines = Timelines(scope, [template for it in batch for template in it.templates])
        yield [_measured(it, scope, timelines, gaps) for it in batch]


def _measured(replica: Replica, scope: Scope, timelines: Timelines, gaps: ClusterGaps) -> Replica:
    first = replica.templates[0]
    layers = [stretch for template in replica.templates for stretch in timelines.of(template)]
    layers += gaps.at((first.cluster, first.managed_cluster), first.origin)
    return Replica(replica.cluster, replica.templates, flatten(layers, *scope.bounds))

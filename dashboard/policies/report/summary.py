"""This sums the replicas by policy for the page, and gives some of them their details."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from dashboard.policies.report.changes import RealChange, change_ids, count_changes, load_changes
from dashboard.policies.report.replicas import Replica, StatedGap, Times, measure
from dashboard.policies.report.scope import Scope


@dataclass
class PolicyTotal:
    """A policy's times are summed over its replicas, so two clusters for a day make two days."""

    policy: str
    origin: str
    times: Times = field(default_factory=Times)
    replicas: int = 0
    changes: int = 0
    standards: set[str] = field(default_factory=set)
    controls: set[str] = field(default_factory=set)

    @property
    def classes(self) -> list[str]:
        return [*sorted(self.standards), *sorted(self.controls)]


@dataclass
class Summary:
    policies: list[PolicyTotal]

    @property
    def times(self) -> Times:
        times = Times()
        for policy in self.policies:
            times.add(policy.times)
        return times

    @property
    def violated(self) -> int:
        return sum(policy.times.noncompliant > 0 for policy in self.policies)

    @property
    def partly_unknown(self) -> int:
        return sum(policy.times.unknown > 0 for policy in self.policies)

    @property
    def changes(self) -> int:
        return sum(policy.changes for policy in self.policies)


class Detail(NamedTuple):
    """A replica with its latest gaps and changes, and the number of each in the whole period."""

    replica: Replica
    gaps: list[StatedGap]
    gap_count: int
    changes: list[RealChange]
    change_count: int

    @property
    def is_cut_short(self) -> bool:
        return len(self.gaps) < self.gap_count or len(self.changes) < self.change_count


def summarize(scope: Scope, replicas: Sequence[Replica]) -> Summary:
    totals: dict[tuple[str, str], PolicyTotal] = {}
    for batch in measure(scope, replicas):
        for replica, changes in zip(batch, count_changes(scope, batch), strict=True):
            if (key := (replica.policy, replica.origin)) not in totals:
                totals[key] = PolicyTotal(*key)
            total = totals[key]
            total.times.add(replica.times)
            total.replicas += 1
            total.changes += changes
            for template in replica.templates:
                total.standards.update(template.standards.splitlines())
                total.controls.update(template.controls.splitlines())
    return Summary(list(totals.values()))


def details_of(scope: Scope, replicas: Sequence[Replica], most: int | None) -> list[Detail]:
    """Give each replica up to `most` gaps and as many changes, or all of them."""
    latest, ids = slice(-most if most else None, None), change_ids(scope, replicas)
    loaded = dict(load_changes([pk for each in ids for pk in each[latest]]))
    details = []
    for replica, own in zip(chain.from_iterable(measure(scope, replicas)), ids, strict=True):
        gaps, changes = replica.gaps, [loaded[pk] for pk in own[latest] if pk in loaded]
        details.append(Detail(replica, gaps[latest], len(gaps), changes, len(own)))
    return details

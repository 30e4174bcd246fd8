"""The fleet's findings by caller, since one change often frees many clusters."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from collectors.formats.releases import Minor
from collectors.removals.apis import Api
from collectors.removals.readiness.api_use import ApiUse
from collectors.removals.readiness.callers import Standing
from collectors.removals.readiness.owners import Owner
from dashboard.removals.queries import Assessed, Sorts


@dataclass
class Work:
    """What one caller, or one Helm release, has to change before one release."""

    name: str
    user: str | None
    owner: Owner | None
    removed_in: Minor | None
    blocked: set[str] = field(default_factory=set)
    in_doubt: set[str] = field(default_factory=set)
    advice: dict[Api, str] = field(default_factory=dict)
    requests: int = 0

    @property
    def clusters(self) -> list[str]:
        return sorted(self.blocked | self.in_doubt)


class _Culprit(NamedTuple):
    name: str
    user: str | None
    owner: Owner | None
    blocks: bool
    requests: int


WORK_SORTS: Sorts = {
    "clusters": lambda work: (len(work.blocked), len(work.in_doubt)),
    "caller": lambda work: work.name,
    "owner": lambda work: work.owner or "",
    "removed_in": lambda work: work.removed_in,
    "requests": lambda work: work.requests,
}


def work_in(rows: Iterable[Assessed]) -> list[Work]:
    work: dict[tuple[object, ...], Work] = {}
    for cluster, readiness in rows:
        for finding in readiness.findings:
            for name, user, owner, blocks, requests in _culprits(finding):
                key = (finding.removed_in, name, user or "")
                item = work.setdefault(key, Work(name, user, owner, finding.removed_in))
                (item.blocked if blocks else item.in_doubt).add(cluster.name)
                item.advice.setdefault(finding.api, finding.advice.text)
                item.requests += requests
    return [work[key] for key in sorted(work)]


def _culprits(finding: ApiUse) -> Iterator[_Culprit]:
    for it in finding.callers:
        if it.needs_work:
            yield _Culprit(it.name, it.user, it.owner, it.standing is Standing.BLOCKS, it.requests)
    for release in finding.writers.releases:
        yield _Culprit(f"Helm release {release}", None, Owner.WORKLOAD, True, 0)

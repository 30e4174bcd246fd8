"""A template's churn in a window, and that of a policy over all its templates and clusters."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from django.utils.functional import cached_property

from collectors.clusters.models import Cluster
from collectors.policies.causes import NOISE
from collectors.policies.messages.meaning import count_meanings
from collectors.policies.models import Episode
from collectors.policies.records import SEVERITIES
from collectors.policies.states import State, worst
from collectors.policies.timeline import Stretch, seconds_by_state, share_compliant
from collectors.policies.tracker import BEGINNING

BUCKETS = 24


@dataclass(kw_only=True)
class Churn:
    causes: Counter[str] = field(default_factory=Counter)
    said: set[tuple[int, int, int]] = field(default_factory=set)
    buckets: Counter[int] = field(default_factory=Counter)
    seconds: dict[str, float] = field(default_factory=dict)
    lower_bound: bool = False
    ongoing: list[Episode] = field(default_factory=list)

    @property
    def events(self) -> int:
        return self.causes.total()

    @cached_property
    def meanings(self) -> int:
        return count_meanings(self.said)

    @property
    def noise(self) -> float | None:
        return sum(self.causes[cause] for cause in NOISE) / self.events if self.events else None

    @property
    def compliance(self) -> float | None:
        return share_compliant(self.seconds)

    @property
    def activity(self) -> list[int]:
        return [self.buckets[age] for age in reversed(range(BUCKETS))]

    @property
    def episode_kinds(self) -> list[str]:
        return sorted({episode.kind for episode in self.ongoing})

    def absorb(self, others: Iterable["Churn"]) -> None:
        for other in others:
            if other.causes:
                self.causes.update(other.causes)
                self.buckets.update(other.buckets)
                self.said |= other.said
            self.lower_bound |= other.lower_bound
            self.ongoing += other.ongoing
            for state, seconds in other.seconds.items():
                self.seconds[state] = self.seconds.get(state, 0) + seconds


@dataclass
class Row(Churn):
    """`reported` is the last state that was read; `state` allows for what has happened since."""

    cluster: Cluster
    pk: int
    origin: str
    managed_cluster: str
    policy: str
    template: str
    kind: str
    severity: str
    standards: str
    reported: str
    gone: bool
    seen_at: datetime
    recreated: bool
    fault: str
    fault_since: datetime | None
    state: str = State.UNKNOWN
    unavailable_since: datetime | None = None
    unread_since: datetime | None = None
    band: list[Stretch] = field(default_factory=list)
    drawn: tuple[datetime, datetime] = (BEGINNING, BEGINNING)  # the time that the band covers

    @property
    def place(self) -> str:
        return self.managed_cluster or self.cluster.name

    @property
    def site(self) -> tuple[int, str]:
        """The cluster that this is about, named the same from its hub as from itself."""
        cluster = self.cluster
        own = cluster.name_on_hub or cluster.name
        if cluster.hub_id and self.managed_cluster in ("", own):
            return cluster.hub_id, own
        return cluster.pk, self.managed_cluster

    @property
    def shares(self) -> list[tuple[State, float]]:
        total = sum(self.seconds.values())
        return [(state, self.seconds[state] / total) for state in State if self.seconds.get(state)]

    def set_band(self, band: list[Stretch], start: datetime, end: datetime) -> None:
        self.band, self.seconds = band, seconds_by_state(band)
        if start == BEGINNING:
            start = band[0].start if band else end
        self.drawn = start, end


@dataclass
class Policy(Churn):
    origin: str
    policy: str
    rows: list[Row]

    def __post_init__(self) -> None:
        self.absorb(self.rows)
        self.present = [row for row in self.rows if not row.gone]
        self.state = worst(row.state for row in self.present)
        severities = {row.severity for row in self.present or self.rows}
        self.severity = next((each for each in SEVERITIES if each in severities), "")
        self.gone = not self.present
        self.recreated = any(row.recreated for row in self.present)

    @cached_property
    def sites(self) -> list[tuple[State, int]]:
        """How many clusters are in each state, worst first."""
        states = defaultdict(list)
        for row in self.present:
            states[row.site].append(row.state)
        counts = Counter(map(worst, states.values()))
        return [(state, counts[state]) for state in State if counts[state]]

    @property
    def site_count(self) -> int:
        return sum(count for _, count in self.sites)


def counted_once(rows: Iterable[Row]) -> list[Row]:
    """Of a replica that was read from both its hub and its own cluster, the better copy."""
    copies = defaultdict(list)
    for row in rows:
        identity = (row.site, row.policy, row.template) if row.managed_cluster else row.pk
        copies[identity].append(row)
    return [each[0] if len(each) == 1 else _better(each) for each in copies.values()]


def _better(copies: list[Row]) -> Row:
    def merit(row: Row) -> tuple[object, ...]:
        current = not (row.gone or row.unavailable_since or row.unread_since)
        return current, row.events, not row.lower_bound, row.site[0] != row.cluster.pk

    best = max(copies, key=merit)
    best.lower_bound |= any(row.events > best.events for row in copies)
    return best


def by_policy(rows: Iterable[Row]) -> list[Policy]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.policy, row.origin].append(row)
    return [Policy(origin, name, each) for (name, origin), each in sorted(grouped.items())]

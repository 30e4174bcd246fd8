"""These classes hold the numbers that the table shows for a template or for a whole policy."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from collectors.policies.messages.meaning import count_meanings
from collectors.policies.records import SEVERITIES
from collectors.policies.states import State, worst
from collectors.policies.timeline import share_compliant

SPARKLINE_STEPS = 24


@dataclass(kw_only=True)
class Churn:
    """Churn is the events, states and episodes in a window of time."""

    events: int = 0
    noisy_events: int = 0
    # The rollups don't have the causes, so only a template's row may show them.
    causes: Counter[str] = field(default_factory=Counter)
    distinct_meanings: set[tuple[int, ...]] = field(default_factory=set)
    events_by_age: Counter[int] = field(default_factory=Counter)
    micros_by_state: dict[str, float] = field(default_factory=dict)
    lower_bound: bool = False
    # These are the episodes that are going on now, by kind.
    ongoing: Counter[str] = field(default_factory=Counter)

    @property
    def meanings(self) -> int:
        return count_meanings(self.distinct_meanings)

    @property
    def noise(self) -> float | None:
        return self.noisy_events / self.events if self.events else None

    @property
    def compliance(self) -> float | None:
        return share_compliant(self.micros_by_state)

    @property
    def shares(self) -> list[tuple[State, float]]:
        times, total = self.micros_by_state, sum(self.micros_by_state.values())
        return [(state, times[state] / total) for state in State if times.get(state)]

    @property
    def activity(self) -> list[int]:
        return [self.events_by_age[age] for age in reversed(range(SPARKLINE_STEPS))]

    @property
    def episode_kinds(self) -> list[str]:
        return sorted(self.ongoing)

    def add_time(self, state: str, micros: float) -> None:
        self.micros_by_state[state] = self.micros_by_state.get(state, 0) + micros


@dataclass(kw_only=True)
class Policy(Churn):
    """This is a policy's churn, summed over all of its templates that a list includes."""

    key: int = 0
    origin: str = ""
    policy: str = ""
    # This counts the clusters that have the policy, by the worst state of its templates there.
    replicas: Counter[str] = field(default_factory=Counter)
    # Under a filter by state, this is the number of its clusters in any state.
    unfiltered_replicas: int = 0
    severities: set[str] = field(default_factory=set)
    former_severities: set[str] = field(default_factory=set)
    recreated: bool = False

    @property
    def gone(self) -> bool:
        return not self.replicas.total()

    @property
    def state(self) -> State:
        return worst(state for state, _ in self.clusters_by_state)

    @property
    def severity(self) -> str:
        severities = self.severities or self.former_severities
        return next((each for each in SEVERITIES if each in severities), "")

    @property
    def clusters_by_state(self) -> list[tuple[State, int]]:
        """Return how many clusters are in each state, worst first."""
        return [(state, self.replicas[state]) for state in State if self.replicas[state]]

    @property
    def cluster_count(self) -> int:
        return self.unfiltered_replicas or self.replicas.total()


def total_of(parts: Iterable[Churn]) -> Churn:
    total = Churn()
    for part in parts:
        total.events += part.events
        total.noisy_events += part.noisy_events
        total.lower_bound |= part.lower_bound
        total.ongoing.update(part.ongoing)
    return total


_STATES = {state: -rank for rank, state in enumerate(State)}
_SEVERITIES = {severity: -rank for rank, severity in enumerate((*SEVERITIES, ""))}

# These sort a policy's rows as well as the policies.
SORTS: dict[str, Callable[[Any], Any]] = {
    "worst": lambda it: (not it.gone, bool(it.ongoing), _STATES[it.state], it.events),
    "policy": lambda it: it.policy,
    "state": lambda it: _STATES[it.state],
    "severity": lambda it: _SEVERITIES[it.severity],
    "events": lambda it: it.events,
    "meanings": lambda it: it.meanings,
    "noise": lambda it: -1 if it.noise is None else it.noise,
    "compliance": lambda it: -1 if it.compliance is None else it.compliance,
    "episode": lambda it: (it.ongoing.total(), it.events),
}

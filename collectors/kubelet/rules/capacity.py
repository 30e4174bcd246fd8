"""Settings held against the nodes that would run them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from collectors.kubelet.config.settings import Settings
from collectors.kubelet.machines import RESOURCES, Node
from collectors.kubelet.rules.eviction import HARD, threshold_of
from collectors.kubelet.rules.reservations import RESERVATIONS, reserved
from collectors.kubelet.rules.rule import Fault, Faults, Outcomes, Rule, Undecided
from collectors.kubelet.values import parse_cpu_set, rough_amount
from collectors.manifests.findings import Effect

CPUS = "reservedSystemCPUs"
_SIGNALS = {"memory": "memory.available", "ephemeral-storage": "nodefs.available"}


@dataclass(frozen=True)
class Placement:
    """`nodes` is None where they aren't at hand, and empty for a pool that has none."""

    settings: Settings
    pool: str
    nodes: Sequence[Node] | None

    def is_blind_to(self, resource: str) -> bool:
        return self.nodes is None or (bool(self.nodes) and self.smallest(resource) is None)

    def smallest(self, resource: str) -> Node | None:
        sized = (node for node in self.nodes or () if resource in node.capacity)
        return min(sized, key=lambda node: (node.capacity[resource], node.name), default=None)

    def reserved_cpus(self) -> list[range]:
        try:
            return parse_cpu_set(self.settings[CPUS])
        except ValueError:
            return []

    def held_back(self, resource: str, capacity: Fraction) -> Fraction:
        if resource == "cpu" and (cpus := self.reserved_cpus()):
            return Fraction(sum(map(len, cpus)))
        threshold = self.settings[HARD].get(_SIGNALS.get(resource), "0%")
        return reserved(self.settings, resource) + threshold_of(threshold, capacity)


def _shares(on: Placement) -> Iterator[tuple[Fraction, Fault]]:
    """For each resource, the share of the smallest node that is held back, and how to say so."""
    for resource in RESOURCES:
        if node := on.smallest(resource):
            capacity = node.capacity[resource]
            held = on.held_back(resource, capacity)
            message = (
                f"This holds back {rough_amount(held, resource)} of {resource}, and {node.name}, "
                f"the smallest node of {on.pool}, has {rough_amount(capacity, resource)}."
            )
            fix = f"Reserve under {rough_amount(capacity / 2, resource)} in all."
            if resource == "cpu" and on.reserved_cpus():
                yield held / capacity, Fault(CPUS, message, fix)
                continue
            keys = {**dict.fromkeys(RESERVATIONS, resource), HARD: _SIGNALS.get(resource, "")}
            parts = [
                (threshold_of(on.settings[name][key], capacity), name, key)
                for name, key in keys.items()
                if on.settings.is_chosen(name) and key in on.settings[name]
            ]
            if parts:
                _, name, key = max(parts)
                yield held / capacity, Fault(name, message, fix, (key,))


def over_capacity(on: Placement) -> Outcomes:
    yield from (fault for share, fault in _shares(on) if share > 1)
    chosen = (on.settings.is_chosen(name) and on.settings[name] for name in (*RESERVATIONS, HARD))
    if any(chosen) and on.is_blind_to("memory"):
        yield Undecided("Whether the reservations fit the smallest node: no nodes are at hand.")


def over_half(on: Placement) -> Faults:
    return (fault for share, fault in _shares(on) if Fraction(1, 2) < share <= 1)


def missing_cpu(on: Placement) -> Outcomes:
    cpus, node = on.reserved_cpus(), on.smallest("cpu")
    if cpus and on.is_blind_to("cpu"):
        yield Undecided("Whether every node has the reserved CPUs: no nodes are at hand.")
    elif cpus and node and cpus[-1][-1] >= (count := int(node.capacity["cpu"])):
        message = f"CPU {cpus[-1][-1]} is reserved, and {node.name} of {on.pool} has {count} CPUs."
        yield Fault(CPUS, message, f"Choose among 0-{count - 1}.")


def pods_per_core(on: Placement) -> Faults:
    node, most, per_core = on.smallest("cpu"), on.settings["maxPods"], on.settings["podsPerCore"]
    limit = per_core * int(node.capacity["cpu"]) if node else 0
    if node and on.settings.is_chosen("maxPods") and 0 < limit < most:
        message = f"podsPerCore limits {node.name} to {limit} pods, so it never gets {most}."
        yield Fault(("podsPerCore", "maxPods"), message, "Raise podsPerCore, or remove it.")


RULES = (
    Rule("over-capacity", over_capacity),
    Rule("missing-cpu", missing_cpu),
    Rule("over-half", over_half, Effect.RISKY),
    Rule("pods-per-core", pods_per_core, Effect.RISKY),
)

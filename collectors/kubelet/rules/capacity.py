"""These rules compare the settings with the nodes that would run them."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from django.utils.functional import cached_property

from collectors.kubelet.config.settings import Settings
from collectors.kubelet.pools.node import RESOURCES, Node
from collectors.kubelet.rules.eviction import HARD, threshold_of
from collectors.kubelet.rules.reservations import RESERVATIONS, reserved
from collectors.kubelet.rules.rule import Fault, Faults, Outcomes, Rule, Undecided
from collectors.kubelet.syntax.quantities import parse_cpu_set, rough_amount
from collectors.manifests.report import Effect

CPUS = "reservedSystemCPUs"
_SIGNALS = {"memory": "memory.available", "ephemeral-storage": "nodefs.available"}


@dataclass(frozen=True)
class Placement:
    """A placement puts settings on a pool. It has `machines` nodes, of which `nodes` are known."""

    settings: Settings
    pool: str
    nodes: Sequence[Node] = ()
    machines: int | None = None

    def why_unknown(self, resource: str) -> str:
        """Say why some node's capacity isn't known. The text is empty if all of them are."""
        total = max(self.machines or 0, len(self.nodes))
        sized = sum(bool(node.capacity(resource)) for node in self.nodes)
        if not sized and self.machines != 0:
            return "no nodes are at hand"
        return f"{self.pool} has {total} nodes, with {sized} at hand" if sized < total else ""

    def smallest(self, resource: str) -> tuple[Fraction, str] | None:
        """Return the least that any node has of the resource, and that node's name."""
        sizes = ((node.capacity(resource), node.name) for node in self.nodes)
        return min((size for size in sizes if size[0]), default=None)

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

    @cached_property
    def excesses(self) -> list[tuple[Fraction, Fault]]:
        """Return the share and the fault for each resource of which over half is held back."""
        return [excess for resource in RESOURCES if (excess := _excess(self, resource))]


def _excess(on: Placement, resource: str) -> tuple[Fraction, Fault] | None:
    keys = {**dict.fromkeys(RESERVATIONS, resource), HARD: _SIGNALS.get(resource, "")}
    typed = [
        name for name in keys if on.settings.is_chosen(name) and keys[name] in on.settings[name]
    ]
    by_number = resource == "cpu" and on.reserved_cpus()
    if not (typed or by_number) or not (smallest := on.smallest(resource)):
        return None
    capacity, node = smallest
    held = on.held_back(resource, capacity)
    if 2 * held <= capacity:
        return None
    message = (
        f"This holds back {rough_amount(held, resource)} of {resource}, and {node}, "
        f"the smallest node of {on.pool}, has {rough_amount(capacity, resource)}."
    )
    fix = f"Reserve under {rough_amount(capacity / 2, resource)} in all."
    if by_number:
        return held / capacity, Fault(CPUS, message, fix)
    _, name = max((threshold_of(on.settings[name][keys[name]], capacity), name) for name in typed)
    return held / capacity, Fault(name, message, fix, (keys[name],))


def over_capacity(on: Placement) -> Outcomes:
    yield from (fault for share, fault in on.excesses if share > 1)
    chosen = (on.settings.is_chosen(name) and on.settings[name] for name in (*RESERVATIONS, HARD))
    if any(chosen) and (why := on.why_unknown("memory")):
        yield Undecided(f"Whether the reservations fit the smallest node: {why}.")


def over_half(on: Placement) -> Faults:
    return (fault for share, fault in on.excesses if share <= 1)


def missing_cpu(on: Placement) -> Outcomes:
    if not (cpus := on.reserved_cpus()):
        return
    if why := on.why_unknown("cpu"):
        yield Undecided(f"Whether every node has the reserved CPUs: {why}.")
    if (smallest := on.smallest("cpu")) and cpus[-1][-1] >= (count := int(smallest[0])):
        message = (
            f"CPU {cpus[-1][-1]} is reserved, and {smallest[1]} of {on.pool} has {count} CPUs."
        )
        yield Fault(CPUS, message, f"Choose among 0-{count - 1}.")


def pods_per_core(on: Placement) -> Faults:
    most, per_core = on.settings["maxPods"], on.settings["podsPerCore"]
    if per_core and on.settings.is_chosen("maxPods") and (smallest := on.smallest("cpu")):
        cores, node = smallest
        if 0 < (limit := per_core * int(cores)) < most:
            message = f"podsPerCore limits {node} to {limit} pods, so it never gets {most}."
            yield Fault(("podsPerCore", "maxPods"), message, "Raise podsPerCore, or remove it.")


RULES = (
    Rule("over-capacity", over_capacity),
    Rule("missing-cpu", missing_cpu),
    Rule("over-half", over_half, Effect.RISKY),
    Rule("pods-per-core", pods_per_core, Effect.RISKY),
)

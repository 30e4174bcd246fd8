"""These rules check what is reserved for the system, which the kubelet adds up as it starts."""

import re
from fractions import Fraction

from collectors.kubelet.config.settings import Settings
from collectors.kubelet.rules.eviction import HARD, SWITCHED_OFF, THRESHOLDS, threshold_of
from collectors.kubelet.rules.rule import Fault, Faults, Outcomes, Rule, Undecided
from collectors.kubelet.syntax.formatting import as_json
from collectors.kubelet.syntax.quantities import exact_bytes, parse_quantity, quantity_or_none
from collectors.kubelet.syntax.suggestions import choose_from, quantity_fix
from collectors.manifests.report import Effect

RESERVATIONS = "systemReserved", "kubeReserved"
RESERVABLE = "cpu", "memory", "ephemeral-storage", "pid"
MOST_CPUS = 8192  # Linux can't be built for more.
_IN_BYTES = (
    "memory",
    "ephemeral-storage",
    "memory.available",
    "nodefs.available",
    "imagefs.available",
)


def reserved(settings: Settings, resource: str) -> Fraction:
    """Add up the amounts that are reserved for the system and for Kubernetes, if they are valid."""
    amounts = (quantity_or_none(settings[name].get(resource, "0")) for name in RESERVATIONS)
    return sum((amount for amount in amounts if amount and amount > 0), Fraction(0))


def reserved_resource(settings: Settings) -> Faults:
    for name in RESERVATIONS:
        for resource in settings[name]:
            if resource not in RESERVABLE:
                message = f"{as_json(resource)} can't be reserved."
                yield Fault(name, message, choose_from(resource, RESERVABLE), (resource,))


def reserved_quantity(settings: Settings) -> Faults:
    for name in RESERVATIONS:
        for resource, value in settings[name].items():
            amount = quantity_or_none(value)
            if amount is None:
                message = f"{as_json(value)} is not a quantity."
                fix = "Write CPUs as 2 or 500m." if resource == "cpu" else quantity_fix(value)
                yield Fault(name, message, fix, (resource,))
            elif amount < 0:
                yield Fault(name, f"{value} is negative.", "Write 0 or more.", (resource,))
            elif resource == "cpu" and amount > MOST_CPUS:
                message = f"{value} is more CPUs than any node has."
                yield Fault(name, message, "Write CPUs as 2 or 500m, with a small m.", (resource,))


def reserved_memory_total(settings: Settings) -> Outcomes:
    if settings["memoryManagerPolicy"] != "Static":
        return
    fields = "reservedMemory", "memoryManagerPolicy", *RESERVATIONS, HARD
    entries = settings["reservedMemory"]
    amounts = (entry.get("limits", {}).get("memory", "0") for entry in entries)
    total = sum(map(parse_quantity, amounts), Fraction(0))
    threshold = settings[HARD].get("memory.available", "0%")
    parts = {name: settings[name].get("memory", "0") for name in RESERVATIONS}
    if not entries:
        message = "The Static memory manager needs reservedMemory."
        yield Fault(fields, message, "Add it, with the total of the other memory reservations.")
    elif settings.is_auto_sized is None:
        yield Undecided(
            "reservedMemory must match systemReserved, and only the pool's list of MachineConfigs "
            "tells whether each node sizes that itself."
        )
    elif settings.is_auto_sized:
        yield Undecided("reservedMemory must match systemReserved, which each node sizes itself.")
    elif threshold.endswith("%") and threshold not in SWITCHED_OFF:
        yield Undecided("reservedMemory must match a percentage of each node's memory.")
    elif None not in map(quantity_or_none, [*parts.values(), threshold.removesuffix("%")]):
        parts[HARD] = "0" if threshold in SWITCHED_OFF else threshold
        wanted = reserved(settings, "memory") + threshold_of(threshold, Fraction(0))
        if total != wanted:
            terms = " + ".join(f"{name} {amount}" for name, amount in parts.items())
            message = (
                f"reservedMemory adds up to {exact_bytes(total)}, "
                f"and must be exactly {exact_bytes(wanted)}: {terms}."
            )
            yield Fault(fields, message, f"Make it add up to {exact_bytes(wanted)}.")


def reserved_huge_pages(settings: Settings) -> Faults:
    """Each type of memory must equal the other reservations of it, which can't be huge pages."""
    is_static = settings["memoryManagerPolicy"] == "Static"
    for index, entry in enumerate(settings["reservedMemory"] if is_static else ()):
        for kind, amount in entry.get("limits", {}).items():
            if kind.startswith("hugepages-") and parse_quantity(amount):
                message = f"{kind} must add up to what systemReserved holds of it, which is none."
                yield Fault("reservedMemory", message, "Remove it.", (index, "limits", kind))


def numa_node(settings: Settings) -> Outcomes:
    for index, entry in enumerate(settings["reservedMemory"]):
        numa = entry.get("numaNode", 0)
        if settings["memoryManagerPolicy"] == "Static" and numa < 0:
            message = f"No machine has a NUMA node {numa}."
            yield Fault("reservedMemory", message, "Count from 0.", (index, "numaNode"))
        elif settings["memoryManagerPolicy"] == "Static" and numa > 0:
            yield Undecided(f"A Node doesn't say whether it has a NUMA node {numa}.")


def qos_reserved(settings: Settings) -> Faults:
    for resource, value in settings["qosReserved"].items():
        match = re.fullmatch(r"\+?(\d{1,9})%+", value, re.ASCII)
        if resource != "memory" or not match or int(match[1]) > 100:
            message = "qosReserved takes only memory, as a whole percentage."
            yield Fault("qosReserved", message, "Write memory: 0% to 100%.", (resource,))


def milli_bytes(settings: Settings) -> Faults:
    for name in *RESERVATIONS, *THRESHOLDS, "evictionMinimumReclaim":
        for key, value in settings[name].items():
            if key != "cpu" and value.endswith("m") and quantity_or_none(value):
                message = f"{value} is {value[:-1]} thousandths of a byte, not megabytes."
                yield Fault(name, message, f"Write {value[:-1]}Mi.", (key,))


def missing_unit(settings: Settings) -> Faults:
    for name in *RESERVATIONS, *THRESHOLDS:
        for key, value in settings[name].items():
            if key in _IN_BYTES and re.fullmatch(r"[1-9][0-9]{0,5}", value):
                share = f", or {value}%" if name in THRESHOLDS and int(value) < 100 else ""
                message = f"With no unit, this is {value} bytes."
                yield Fault(name, message, f"Give it one, such as {value}Mi{share}.", (key,))


RULES = (
    Rule("reserved-resource", reserved_resource),
    Rule("reserved-quantity", reserved_quantity),
    Rule("reserved-memory-total", reserved_memory_total),
    Rule("reserved-huge-pages", reserved_huge_pages),
    Rule("numa-node", numa_node),
    Rule("qos-reserved", qos_reserved),
    Rule("milli-bytes", milli_bytes, Effect.RISKY),
    Rule("missing-unit", missing_unit, Effect.RISKY),
)

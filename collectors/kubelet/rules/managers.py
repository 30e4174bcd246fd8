"""These rules find what stops the CPU, memory, topology and other managers from starting."""

import re
from typing import NamedTuple

from collectors.kubelet.config.settings import Settings
from collectors.kubelet.rules.gated import gate_fault
from collectors.kubelet.rules.limits import Range, among, within
from collectors.kubelet.rules.reservations import RESERVATIONS, reserved
from collectors.kubelet.rules.rule import Fault, Faults, Outcomes, Rule, Undecided
from collectors.kubelet.syntax.formatting import as_json
from collectors.kubelet.syntax.quantities import quantity_or_none
from collectors.kubelet.syntax.suggestions import choose_from, quantity_fix


class Option(NamedTuple):
    """These are the 1.x releases in which an option appeared, went beta and went stable."""

    since: int
    beta: int | None = None
    stable: int | None = None

    def stage_in(self, minor: int) -> str | None:
        """Return the stage as its feature gate spells it. A stable option has no gate."""
        if self.stable and minor >= self.stable:
            return None
        return "Beta" if self.beta and minor >= self.beta else "Alpha"


UNCORE = "prefer-align-cpus-by-uncorecache"
CPU_OPTIONS = {
    "full-pcpus-only": Option(22, 22, 33),
    "distribute-cpus-across-numa": Option(23, 33),
    "align-by-socket": Option(25),
    "distribute-cpus-across-cores": Option(31),
    "strict-cpu-reservation": Option(32, 33, 35),
    UNCORE: Option(32, 34, 36),
}
CPU_OPTION_CLASHES = (
    ("distribute-cpus-across-cores", "full-pcpus-only"),
    ("distribute-cpus-across-cores", "distribute-cpus-across-numa"),
    ("distribute-cpus-across-cores", UNCORE),
    (UNCORE, "distribute-cpus-across-numa"),
)
TOPOLOGY_OPTIONS = {
    "prefer-closest-numa-nodes": Option(26, 28, 32),
    "max-allowable-numa-nodes": Option(31, 31, 35),
}
POLICIES: dict[str, tuple[str, ...]] = {
    "cpuManagerPolicy": ("none", "static"),
    "memoryManagerPolicy": ("None", "Static"),
    "configMapAndSecretChangeDetectionStrategy": ("Watch", "Cache", "Get"),
}

_TRUE = ("true", "True", "TRUE", "t", "T", "1")
_FALSE = ("false", "False", "FALSE", "f", "F", "0")
_SYSCTL = re.compile(r"(?:[a-z0-9][-\w]*[./])*(?:[a-z0-9][-\w]*\*?|\*)", re.ASCII)
_NAMESPACED = re.compile(
    r"kernel\.(?:sem|shm(?:all|max|mni|_rmid_forced)?|msg(?:max|mnb|mni)?)\*?$|fs\.mqueue\.|net\."
)
# Until 1.28, the kubelet allowed these with any ending.
_ONCE_NAMESPACED = "kernel.shm", "kernel.msg"


def _option_faults(
    settings: Settings, name: str, options: dict[str, Option], manager: str
) -> Outcomes:
    minor = settings.release.minor
    known = [key for key, option in options.items() if option.since <= minor]
    for key, value in settings[name].items():
        if key not in known:
            message = f"Kubernetes {settings.release} has no option {as_json(key)}."
            yield Fault(name, message, choose_from(key, known), (key,))
            continue
        stage = options[key].stage_in(minor)
        if (key, stage) == (UNCORE, "Alpha") and settings.on_openshift:
            yield Undecided(
                f"{key} stops the kubelet unless a MachineConfig, such as a PerformanceProfile's, "
                "writes /etc/kubernetes/openshift-llc-alignment."
            )
        elif stage and not settings.gate(gate := f"{manager}ManagerPolicy{stage}Options"):
            yield gate_fault(settings, name, gate, key)
        if key == "max-allowable-numa-nodes":
            if not re.fullmatch(r"\+?\d{1,18}", value, re.ASCII) or int(value) < 8:
                yield Fault(name, f"{key} can't be {as_json(value)}.", 'Write "8" or more.', (key,))
        elif value not in _TRUE + _FALSE:
            yield Fault(
                name, f"{key} can't be {as_json(value)}.", 'Write "true" or "false".', (key,)
            )


def cpu_manager_option(settings: Settings) -> Outcomes:
    name = "cpuManagerPolicyOptions"
    if settings[name] and settings["cpuManagerPolicy"] == "none":
        message = "The CPU manager takes no options under the policy none."
        yield Fault((name, "cpuManagerPolicy"), message, "Write cpuManagerPolicy: static.")
    yield from _option_faults(settings, name, CPU_OPTIONS, "CPU")


def cpu_option_clash(settings: Settings) -> Faults:
    name, topology = "cpuManagerPolicyOptions", "topologyManagerPolicy"
    on = {key for key, value in settings[name].items() if value in _TRUE}
    for one, other in CPU_OPTION_CLASHES:
        if {one, other} <= on:
            yield Fault(name, f"{one} can't be combined with {other}.", "Keep one.", (one,))
    if "align-by-socket" in on and settings[topology] == "single-numa-node":
        message = "align-by-socket can't be combined with single-numa-node."
        yield Fault((name, topology), message, "Keep one.", ("align-by-socket",))


def static_without_reservation(settings: Settings) -> Faults:
    may_size_itself = settings.is_auto_sized is not False
    reserves = settings["reservedSystemCPUs"] or may_size_itself or reserved(settings, "cpu")
    if settings["cpuManagerPolicy"] == "static" and not reserves:
        message = "The static CPU manager needs some CPU reserved for the system."
        fields = "cpuManagerPolicy", "reservedSystemCPUs", *RESERVATIONS
        yield Fault(fields, message, "Set reservedSystemCPUs, or cpu under systemReserved.")


def topology_option(settings: Settings) -> Outcomes:
    if settings["topologyManagerPolicy"] != "none":
        name = "topologyManagerPolicyOptions"
        yield from _option_faults(settings, name, TOPOLOGY_OPTIONS, "Topology")


def unsafe_sysctl(settings: Settings) -> Faults:
    for index, sysctl in enumerate(settings["allowedUnsafeSysctls"]):
        well_formed = len(sysctl) <= 253 and _SYSCTL.fullmatch(sysctl) and sysctl == sysctl.lower()
        name = sysctl.replace("/", ".")
        by_prefix = settings.release.minor < 29 and name.startswith(_ONCE_NAMESPACED)
        if not (well_formed and (by_prefix or _NAMESPACED.match(name))):
            message = f"{as_json(sysctl)} is not a sysctl that a pod can have its own copy of."
            fix = "Keep to kernel.shm*, kernel.msg*, kernel.sem, fs.mqueue.* and net.*."
            yield Fault("allowedUnsafeSysctls", message, fix, (index,))


def log_size(settings: Settings) -> Faults:
    name = "containerLogMaxSize"
    size = quantity_or_none(settings[name])
    if size is None or size.denominator != 1:
        message = f"{as_json(settings[name])} is not a quantity of whole bytes."
        yield Fault(name, message, quantity_fix(settings[name]))


def system_cgroups(settings: Settings) -> Faults:
    if settings["systemCgroups"] == "/":
        yield Fault("systemCgroups", "The root cgroup can't be used.", "Write /system.slice.")


RULES: tuple[Rule[Settings], ...] = (
    Rule("manager-policy", lambda settings: among(settings, POLICIES)),
    Rule("cpu-manager-option", cpu_manager_option),
    Rule("cpu-option-clash", cpu_option_clash),
    Rule("static-without-reservation", static_without_reservation),
    Rule("topology-option", topology_option),
    Rule("unsafe-sysctl", unsafe_sysctl),
    Rule("log-size", log_size),
    Rule("system-cgroups", system_cgroups),
    Rule("sync-frequency", lambda settings: within(settings, {"syncFrequency": Range("0s")})),
)

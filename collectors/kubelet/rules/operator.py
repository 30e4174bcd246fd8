"""What OpenShift's API server and machine-config operator refuse, or quietly override."""

from collectors.formats.releases import Minor
from collectors.kubelet.config.fields import KUBELET
from collectors.kubelet.config.openshift import KubeletConfig, openshift_of, template_of
from collectors.kubelet.rules.rule import Fault, Faults, Rule
from collectors.kubelet.selectors import OPERATORS, is_label_key, is_label_value
from collectors.kubelet.wording import choose_from, shown
from collectors.manifests.report import Effect

SELECTOR = "spec.machineConfigPoolSelector"
_EVER, _NEVER = Minor(4, 0), Minor(99, 0)

# The first and the last OpenShift that refuse each field.
FORBIDDEN = {
    "cgroupDriver": (_EVER, _NEVER),
    "clusterDNS": (_EVER, _NEVER),
    "clusterDomain": (_EVER, _NEVER),
    "featureGates": (_EVER, _NEVER),
    "staticPodPath": (_EVER, _NEVER),
    "runtimeRequestTimeout": (Minor(4, 2), Minor(4, 10)),
    "failSwapOn": (Minor(4, 21), _NEVER),
    "memorySwap.swapBehavior": (Minor(4, 21), _NEVER),
}
SET_BY_FLAG = {
    "containerRuntimeEndpoint": "Remove it.",
    "logging.verbosity": "Set spec.logLevel instead.",
    "providerID": "Remove it.",
    "volumePluginDir": "Remove it.",
}


def _forbidden_in(config: KubeletConfig, openshift: Minor) -> list[str]:
    values = config.inner.values
    return [
        name
        for name, (first, last) in FORBIDDEN.items()
        if first <= openshift <= last and name in values
        if KUBELET[name].keeps_zero or not KUBELET[name].is_zero(values[name])
    ]


def forbidden_field(config: KubeletConfig) -> Faults:
    for name in _forbidden_in(config, config.openshift):
        fix = "Use the cluster's FeatureGate." if name == "featureGates" else "Remove it."
        yield Fault(name, f"OpenShift {config.openshift} doesn't allow {name} to be set.", fix)


def forbidden_next(config: KubeletConfig) -> Faults:
    upcoming = openshift_of(config.release.next)
    for name in _forbidden_in(config, upcoming):
        if name not in _forbidden_in(config, config.openshift):
            message = f"OpenShift {upcoming} will refuse {name}, and with it this whole config."
            yield Fault(name, message, "Remove it before the upgrade.")


def log_level(config: KubeletConfig) -> Faults:
    least = 0 if config.openshift >= Minor(4, 22) else 1
    if not least <= (level := config.outer.values.get("spec.logLevel", 1)) <= 10:
        message = f"logLevel is {level}, which is out of range."
        yield Fault("spec.logLevel", message, f"Write {least} to 10.")


def auto_sizing_conflict(config: KubeletConfig) -> Faults:
    auto = config.outer.values.get("spec.autoSizingReserved")
    if auto and "systemReserved" in config.chosen and config.openshift >= Minor(4, 8):
        message = "systemReserved can't be combined with autoSizingReserved."
        yield Fault(("systemReserved", "spec.autoSizingReserved"), message, "Keep one of the two.")


def cgroup_mismatch(config: KubeletConfig) -> Faults:
    fields = "systemReservedCgroup", "systemCgroups"
    one, other = ((template_of(config.release) | config.chosen).get(name) for name in fields)
    cleared = "reservedSystemCPUs" in config.chosen and not config.chosen.keys() >= set(fields)
    if config.openshift >= Minor(4, 22) and one != other and not cleared:
        message = f"{fields[0]} ({one}) must be the same as {fields[1]} ({other})."
        yield Fault(fields, message, "Give both the same cgroup, or remove both.")


def tls_profile(config: KubeletConfig) -> Faults:
    for name, allowed in {
        "spec.tlsSecurityProfile.type": ["Old", "Intermediate", "Modern", "Custom"],
        "spec.tlsSecurityProfile.custom.minTLSVersion": [f"VersionTLS1{n}" for n in range(4)],
    }.items():
        if (value := config.outer.values.get(name, allowed[0])) not in allowed:
            yield Fault(name, f"{shown(value)} isn't known here.", choose_from(value, allowed))


def empty_selector(config: KubeletConfig) -> Faults:
    if not config.selector.requirements:
        message = "With no machineConfigPoolSelector, or an empty one, it configures no pool."
        message += " It also keeps every pool from rendering." * config.blocks_every_pool
        label = 'pools.operator.machineconfiguration.openshift.io/worker: ""'
        yield Fault(SELECTOR, message, f"Give it matchLabels, such as {label}.")


def invalid_selector(config: KubeletConfig) -> Faults:
    for one in config.selector.requirements:
        takes_values = one.operator in ("In", "NotIn")
        if one.operator not in OPERATORS:
            fix = choose_from(one.operator, OPERATORS)
        elif takes_values != bool(one.values):
            fix = f"Give {one.operator} {'some' if takes_values else 'no'} values."
        elif not is_label_key(one.key) or not all(map(is_label_value, one.values)):
            fix = "Write a label's key and value: letters, digits, dots, dashes and underscores."
        else:
            continue
        yield Fault(SELECTOR, f"{shown(str(one))} is not a valid requirement.", fix)


def overridden(config: KubeletConfig) -> Faults:
    chosen = config.chosen
    for name in SET_BY_FLAG.keys() & chosen:
        if not KUBELET[name].is_zero(chosen[name]):
            yield Fault(name, f"OpenShift sets {name} by a flag, which wins.", SET_BY_FLAG[name])
    if "reservedSystemCPUs" in chosen and config.openshift >= Minor(4, 22):
        for name, forced in ("systemReservedCgroup", ""), ("enforceNodeAllocatable", ["pods"]):
            if chosen.get(name, forced) != forced:
                message = f"With reservedSystemCPUs, OpenShift sets {name} to {shown(forced)}."
                yield Fault(name, message, "Remove it.")


RULES = (
    Rule("forbidden-field", forbidden_field, Effect.REFUSED),
    Rule("log-level", log_level, Effect.REFUSED),
    Rule("auto-sizing-conflict", auto_sizing_conflict, Effect.REFUSED),
    Rule("cgroup-mismatch", cgroup_mismatch, Effect.REFUSED),
    Rule("tls-profile", tls_profile, Effect.REFUSED),
    Rule("empty-selector", empty_selector, Effect.REFUSED),
    Rule("invalid-selector", invalid_selector, Effect.REFUSED),
    Rule("overridden", overridden, Effect.IGNORED),
    Rule("forbidden-next", forbidden_next, Effect.RISKY),
)

"""These rules find the fields that the machine-config operator refuses, or quietly overrides."""

from typing import NamedTuple

from collectors.formats.releases import Minor
from collectors.kubelet.config.fields import KUBELET
from collectors.kubelet.config.openshift import SIZING_DEFAULTS, KubeletConfig
from collectors.kubelet.config.template import openshift_of
from collectors.kubelet.pools.merging import (
    ENFORCE,
    SYSTEM_ENFORCEMENTS,
    flag_replaces_reservation,
    merged_settings,
)
from collectors.kubelet.pools.pool import Pool
from collectors.kubelet.rules.rule import Fault, Faults, Rule
from collectors.kubelet.syntax.formatting import as_json
from collectors.kubelet.syntax.suggestions import choose_from
from collectors.manifests.report import Effect

_EVER, _NEVER = Minor(4, 0), Minor(99, 0)

# These are the first and the last OpenShift release that refuse each field.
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


class ConfigOnPool(NamedTuple):
    config: KubeletConfig
    pool: Pool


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


def overridden(config: KubeletConfig) -> Faults:
    chosen = config.chosen
    for name in SET_BY_FLAG.keys() & chosen:
        if not KUBELET[name].is_zero(chosen[name]):
            yield Fault(name, f"OpenShift sets {name} by a flag, which wins.", SET_BY_FLAG[name])
    if "reservedSystemCPUs" in chosen and config.openshift >= Minor(4, 22):
        message = "With reservedSystemCPUs, OpenShift removes {}."
        if "systemReservedCgroup" in chosen:
            yield Fault(
                "systemReservedCgroup", message.format("systemReservedCgroup"), "Remove it."
            )
        for index, item in enumerate(chosen.get(ENFORCE, ())):
            if item in SYSTEM_ENFORCEMENTS:
                yield Fault(ENFORCE, message.format(item), "Remove it.", (index,))


def overridden_reservation(config: KubeletConfig) -> Faults:
    for resource in config.chosen.get("systemReserved", ()):
        if resource not in SIZING_DEFAULTS and flag_replaces_reservation(config.release):
            message = (
                f"OpenShift {config.openshift} sets systemReserved by a flag, "
                f"which leaves {as_json(resource)} out."
            )
            fix = choose_from(resource, SIZING_DEFAULTS)
            if resource == "pid":
                fix = "Put it under kubeReserved instead."
            yield Fault("systemReserved", message, fix, (resource,))


def cgroup_mismatch(target: ConfigOnPool) -> Faults:
    """The operator compares the two cgroups in the config itself, and again after the merge."""
    config, fields = target.config, ("systemReservedCgroup", "systemCgroups")
    if config.openshift < Minor(4, 22):
        return
    merged = merged_settings([config], config.release, target.pool)
    typed = [config.chosen.get(name) for name in fields]
    one, other = typed if all(typed) else [merged[name] for name in fields]
    if one and other and one != other:
        message = f"{fields[0]} ({one}) must be the same as {fields[1]} ({other})."
        yield Fault(fields, message, "Give both the same cgroup, or remove both.")


def empty_static_pod_path(target: ConfigOnPool) -> Faults:
    """Any other path is forbidden on every pool."""
    config, pool = target
    is_empty = config.inner.values.get("staticPodPath") == ""
    on_masters = pool.is_control_plane or pool.selects_masters
    if is_empty and on_masters and config.openshift >= Minor(4, 23):
        message = (
            f"OpenShift {config.openshift} refuses even an empty staticPodPath on {pool.name}."
        )
        yield Fault("staticPodPath", message, "Remove it.")


RULES = (
    Rule("forbidden-field", forbidden_field, Effect.REFUSED),
    Rule("log-level", log_level, Effect.REFUSED),
    Rule("auto-sizing-conflict", auto_sizing_conflict, Effect.REFUSED),
    Rule("overridden", overridden, Effect.IGNORED),
    Rule("overridden", overridden_reservation, Effect.IGNORED),
    Rule("forbidden-next", forbidden_next, Effect.RISKY),
)
POOL_RULES = (
    Rule("cgroup-mismatch", cgroup_mismatch, Effect.REFUSED),
    Rule("forbidden-field", empty_static_pod_path, Effect.REFUSED),
)

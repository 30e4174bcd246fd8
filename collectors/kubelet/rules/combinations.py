"""These rules find fields that are each fine alone, but that the kubelet refuses together."""

from collectors.formats.releases import Minor
from collectors.kubelet.config.settings import Origin, Settings
from collectors.kubelet.pools.merging import ENFORCE
from collectors.kubelet.rules.limits import SHUTDOWN_PERIODS
from collectors.kubelet.rules.rule import Fault, Faults, Outcomes, Rule, Undecided
from collectors.kubelet.syntax.formatting import as_json
from collectors.kubelet.syntax.suggestions import choose_from

RESERVED_CGROUPS = {
    "system-reserved": "systemReservedCgroup",
    "kube-reserved": "kubeReservedCgroup",
}


def image_gc_thresholds(settings: Settings) -> Faults:
    low, high = "imageGCLowThresholdPercent", "imageGCHighThresholdPercent"
    if settings[low] >= settings[high]:
        message = f"{settings.describe(low)} must be below {settings.describe(high)}."
        yield Fault((low, high), message, "Set both, with the low one under the high one.")


def image_gc_ages(settings: Settings) -> Faults:
    most, least = "imageMaximumGCAge", "imageMinimumGCAge"
    if 0 < settings.duration(most) <= settings.duration(least):
        message = f"{settings.describe(most)} must be above {settings.describe(least)}."
        yield Fault((most, least), message, f"Write more than {settings[least]}, or remove it.")


def parallel_pulls(settings: Settings) -> Faults:
    if settings["serializeImagePulls"] and settings["maxParallelImagePulls"] > 1:
        message = "Pulls can't be both serialized and parallel."
        fields = "maxParallelImagePulls", "serializeImagePulls"
        yield Fault(fields, message, "Write serializeImagePulls: false.")


def shutdown_periods(settings: Settings) -> Faults:
    total, critical = SHUTDOWN_PERIODS
    too_long = settings.duration(critical) > settings.duration(total)
    if too_long and settings.gate("GracefulNodeShutdown"):
        message = f"{settings.describe(critical)} must fit within {settings.describe(total)}."
        yield Fault((critical, total), message, f"Set {total} to {settings[critical]} or more.")
    by_priority = "shutdownGracePeriodByPodPriority"
    if settings[by_priority] and any(settings.duration(name) > 0 for name in SHUTDOWN_PERIODS):
        message = f"{by_priority} can't be combined with the other shutdown periods."
        yield Fault((by_priority, total, critical), message, "Keep one of the two forms.")


def enforcement_list(settings: Settings) -> Faults:
    items = settings[ENFORCE]
    known = ["pods", *RESERVED_CGROUPS, "none"]
    if settings.release >= Minor(1, 32):
        known += [f"{kind}-compressible" for kind in RESERVED_CGROUPS]
    seen, is_adjusted = set(), settings.by_name[ENFORCE].origin is Origin.OPERATOR
    for index, item in enumerate(items):
        # Once the operator has changed the list, its positions are no longer those that were typed.
        key = () if is_adjusted else (index,)
        if item not in known:
            yield Fault(
                ENFORCE, f"{as_json(item)} can't be enforced.", choose_from(item, known), key
            )
        elif item in seen and settings.release >= Minor(1, 31):
            yield Fault(ENFORCE, f"{item} is listed twice.", "List it once.", key)
        elif item == "none" and is_adjusted:
            message = "none must stand alone, but OpenShift adds pods where CPUs are reserved."
            yield Fault(ENFORCE, message, "Remove it, or remove reservedSystemCPUs.")
        elif item == "none" and len(items) > 1:
            yield Fault(ENFORCE, "none must stand alone.", "Remove it, or the others.", key)
        seen.add(item)
    for kind in RESERVED_CGROUPS:
        if {kind, f"{kind}-compressible"} <= seen:
            yield Fault(ENFORCE, f"{kind} is listed in both its forms.", "Keep one of them.")


def enforcement_cgroups(settings: Settings) -> Faults:
    enforced = {item.removesuffix("-compressible") for item in settings[ENFORCE]}
    for kind, cgroup in RESERVED_CGROUPS.items():
        if kind in enforced and not settings[cgroup]:
            message = f"Enforcing {kind} needs a cgroup to enforce it on."
            yield Fault((ENFORCE, cgroup), message, f"Set {cgroup}, such as /system.slice.")
    if settings.release >= Minor(1, 31):
        enforced.discard("none")
    if enforced and not settings["cgroupsPerQOS"]:
        message = f"Without cgroupsPerQOS, {settings.describe(ENFORCE)} can't be enforced."
        yield Fault(("cgroupsPerQOS", ENFORCE), message, "Remove cgroupsPerQOS: false.")


def cgroup_root(settings: Settings) -> Faults:
    if settings["systemCgroups"] and not settings["cgroupRoot"]:
        message = "systemCgroups needs a cgroupRoot."
        yield Fault(("systemCgroups", "cgroupRoot"), message, "Add cgroupRoot: /.")


def reserved_cpus_with_cgroup(settings: Settings) -> Faults:
    for cgroup in RESERVED_CGROUPS.values():
        if settings["reservedSystemCPUs"] and settings[cgroup]:
            message = f"{cgroup} can't be combined with reservedSystemCPUs."
            yield Fault((cgroup, "reservedSystemCPUs"), message, "Keep one of the two.")


def log_query(settings: Settings) -> Faults:
    if settings["enableSystemLogQuery"] and not settings["enableSystemLogHandler"]:
        message = f"{settings.describe('enableSystemLogQuery')} needs the system log handler."
        fields = "enableSystemLogHandler", "enableSystemLogQuery"
        yield Fault(fields, message, "Remove enableSystemLogHandler: false.")


def allowlist_policy(settings: Settings) -> Faults:
    allowlist = "preloadedImagesVerificationAllowlist"
    policy, wanted = "imagePullCredentialsVerificationPolicy", "NeverVerifyAllowlistedImages"
    if settings[allowlist] and settings[policy] != wanted:
        message = f"An allowlist doesn't go with {settings.describe(policy)}."
        yield Fault((allowlist, policy), message, f"Write {policy}: {wanted}.")


def cgroup_version(settings: Settings) -> Outcomes:
    for name, fatal in ("failCgroupV1", True), ("singleProcessOOMKill", False):
        if settings.is_chosen(name) and settings[name] is fatal:
            yield Undecided(
                f"{name}: {as_json(fatal)} stops the kubelet on cgroup v1, "
                "and a Node doesn't say which version it runs."
            )


RULES = (
    Rule("image-gc-thresholds", image_gc_thresholds),
    Rule("image-gc-ages", image_gc_ages),
    Rule("parallel-pulls", parallel_pulls),
    Rule("shutdown-periods", shutdown_periods),
    Rule("enforcement-list", enforcement_list),
    Rule("enforcement-cgroups", enforcement_cgroups),
    Rule("cgroup-root", cgroup_root),
    Rule("reserved-cpus-with-cgroup", reserved_cpus_with_cgroup),
    Rule("log-query", log_query),
    Rule("allowlist-policy", allowlist_policy),
    Rule("cgroup-version", cgroup_version),
)

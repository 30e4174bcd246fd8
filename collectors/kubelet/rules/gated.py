"""These rules check feature gates, and the fields that work only behind one."""

from collections.abc import Callable

from collectors.kubelet.config.gates import FIRST_LISTED, GATES, LAST_LISTED
from collectors.kubelet.config.settings import Settings
from collectors.kubelet.rules.rule import Fault, Faults, Outcomes, Rule, Undecided
from collectors.kubelet.syntax.formatting import as_json
from collectors.kubelet.syntax.quantities import parse_duration
from collectors.kubelet.syntax.suggestions import closest


def _always(_: object) -> bool:
    return True


def _positive(duration: str) -> bool:
    return parse_duration(duration) > 0


# Each field has a gate, and a test of whether a value needs that gate.
NEEDS: dict[str, tuple[str, Callable[..., bool]]] = {
    "cpuCFSQuotaPeriod": ("CustomCPUCFSQuotaPeriod", lambda v: parse_duration(v) != 100_000_000),
    "crashLoopBackOff.maxContainerRestartPeriod": ("KubeletCrashLoopBackOffMax", _always),
    "enableSystemLogQuery": ("NodeLogQuery", bool),
    "imageMaximumGCAge": ("ImageMaximumGCAge", _always),
    "imagePullCredentialsVerificationPolicy": ("KubeletEnsureSecretPulledImages", _always),
    "logging.format": ("LoggingBetaOptions", lambda format: format == "json"),
    "logging.options.json.infoBufferSize": ("LoggingAlphaOptions", _always),
    "logging.options.text.infoBufferSize": ("LoggingAlphaOptions", _always),
    "memoryReservationPolicy": ("MemoryQoS", lambda policy: policy == "TieredReservation"),
    "memorySwap.swapBehavior": ("NodeSwap", _always),
    "preloadedImagesVerificationAllowlist": ("KubeletEnsureSecretPulledImages", bool),
    "serverTLSBootstrap": ("RotateKubeletServerCertificate", _always),
    "shutdownGracePeriod": ("GracefulNodeShutdown", _positive),
    "shutdownGracePeriodByPodPriority": ("GracefulNodeShutdownBasedOnPodPriority", bool),
    "shutdownGracePeriodCriticalPods": ("GracefulNodeShutdown", _positive),
    "tracing": ("KubeletTracing", _always),
}


def gate_fault(settings: Settings, name: str, gate: str, *key: str) -> Fault:
    what = key[0] if key else name
    message = f"{what} needs the {gate} feature gate, which is off in {settings.release}."
    where = "the cluster's FeatureGate" if settings.on_openshift else "featureGates"
    fix = f"Remove it, unless {where} turns {gate} on."
    return Fault((name, "featureGates"), message, fix, key)


def needs_gate(settings: Settings) -> Faults:
    for name, (gate, needs_it) in NEEDS.items():
        if settings.is_chosen(name) and needs_it(settings[name]) and not settings.gate(gate):
            yield gate_fault(settings, name, gate)


def unknown_gate(settings: Settings) -> Outcomes:
    release = settings.release
    for name in settings["featureGates"] if settings.is_chosen("featureGates") else ():
        gate = GATES.get(name)
        if gate and gate.until and release > gate.until:
            message = f"The {name} gate went after Kubernetes {gate.until}."
            yield Fault("featureGates", message, "Remove it.", (name,))
        elif gate and gate.since and release < gate.since:
            message = f"The {name} gate came with Kubernetes {gate.since}."
            yield Fault("featureGates", message, "Remove it.", (name,))
        elif not FIRST_LISTED <= release <= LAST_LISTED:
            listed = f"{FIRST_LISTED} to {LAST_LISTED}"
            yield Undecided(f"The names of feature gates are known for {listed} only.")
        elif not gate:
            meant = closest(name, GATES)
            fix = f"Remove it. Did you mean {meant}?" if meant else "Remove it."
            yield Fault("featureGates", f"There is no feature gate {as_json(name)}.", fix, (name,))


def locked_gate(settings: Settings) -> Faults:
    for name, on in settings["featureGates"].items():
        gate = GATES.get(name)
        if gate and gate.is_locked_in(settings.release) and on != gate.locked_to:
            message = f"The {name} gate is locked to {as_json(gate.locked_to)}."
            yield Fault("featureGates", message, "Remove it.", (name,))


RULES = (
    Rule("needs-gate", needs_gate),
    Rule("unknown-gate", unknown_gate),
    Rule("locked-gate", locked_gate),
)

"""This knows which feature gates exist, and which of those that guard a field are on."""

from collections.abc import Mapping
from dataclasses import dataclass

from collectors.formats.decoding import Object, objects_at, text_at, texts_at
from collectors.formats.releases import Minor, kubernetes_in, minor_of
from collectors.kubelet.config.fields import read_table

# gates.csv holds what the kubelets of these releases answered when given each gate.
FIRST_LISTED, LAST_LISTED = Minor(1, 29), Minor(1, 34)

# Each gate went beta in the first 1.x, and came on by default in the second. None means not yet.
_STAGES: dict[str, tuple[int | None, int | None]] = {
    "CPUManagerPolicyAlphaOptions": (None, None),
    "CPUManagerPolicyBetaOptions": (22, 22),
    "CustomCPUCFSQuotaPeriod": (36, 36),
    "GracefulNodeShutdown": (21, 21),
    "GracefulNodeShutdownBasedOnPodPriority": (24, 24),
    "ImageMaximumGCAge": (30, 30),
    "KubeletCrashLoopBackOffMax": (35, 35),
    "KubeletEnsureSecretPulledImages": (35, 35),
    "KubeletTracing": (27, 27),
    "LoggingAlphaOptions": (None, None),
    "LoggingBetaOptions": (0, 0),
    "MemoryQoS": (None, None),
    "NodeLogQuery": (30, 36),
    "NodeSwap": (28, 30),
    "RotateKubeletServerCertificate": (12, 12),
    "TopologyManagerPolicyAlphaOptions": (None, None),
    "TopologyManagerPolicyBetaOptions": (26, 28),
}
_STATES = {"enabled": True, "disabled": False}


@dataclass(frozen=True)
class Gate:
    since: Minor | None
    until: Minor | None
    locked_since: Minor | None
    locked_to: bool

    def is_locked_in(self, release: Minor) -> bool:
        return self.locked_since is not None and release >= self.locked_since


GATES = {
    row["name"]: Gate(
        minor_of(row["since"]),
        minor_of(row["until"]),
        minor_of(row["locked_since"]),
        row["locked_to"] == "true",
    )
    for row in read_table("gates.csv")
}


def gates_set_by(feature_gate: Object, release: Minor) -> dict[str, bool]:
    """Return the kubelet's gates that OpenShift's FeatureGate turns on or off in this release."""
    chosen: dict[str, bool] = {}
    for entry in objects_at(feature_gate, "status", "featureGates"):
        openshift = minor_of(text_at(entry, "version"))
        if openshift and kubernetes_in(openshift) == release:
            for state, is_enabled in _STATES.items():
                chosen |= {text_at(it, "name"): is_enabled for it in objects_at(entry, state)}
    if text_at(feature_gate, "spec", "featureSet") == "CustomNoUpgrade":
        for state, is_enabled in _STATES.items():
            names = texts_at(feature_gate, "spec", "customNoUpgrade", state)
            chosen |= dict.fromkeys(names, is_enabled)
    return {name: is_enabled for name, is_enabled in chosen.items() if name in _STAGES}


def is_on(name: str, chosen: Mapping[str, bool], release: Minor) -> bool:
    if GATES[name].is_locked_in(release):
        return GATES[name].locked_to
    beta, on = (since is not None and release.minor >= since for since in _STAGES[name])
    return chosen.get(name, chosen.get("AllBeta" if beta else "AllAlpha", on))

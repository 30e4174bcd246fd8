"""This knows which feature gates exist, and which of those that guard a field are on."""

from collections.abc import Mapping
from dataclasses import dataclass

from collectors.formats.releases import Minor, minor_of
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


def is_on(name: str, chosen: Mapping[str, bool], release: Minor) -> bool:
    if GATES[name].is_locked_in(release):
        return GATES[name].locked_to
    beta, on = (since is not None and release.minor >= since for since in _STAGES[name])
    return chosen.get(name, chosen.get("AllBeta" if beta else "AllAlpha", on))

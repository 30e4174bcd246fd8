"""This checks the kubelet settings that eksctl, nodeadm and Karpenter give to an EKS node."""

import re
from dataclasses import replace
from typing import NamedTuple

from collectors.formats.releases import Minor
from collectors.kubelet.checker.configs import check_plain
from collectors.manifests.fields import find
from collectors.manifests.manifest import Manifest
from collectors.manifests.report import Effect, Report
from collectors.manifests.wrappers.table import USER_DATA
from collectors.manifests.wrappers.user_data import scripts_in


class Carrier(NamedTuple):
    """A carrier is a kind of object that has kubelet settings among its own fields."""

    tool: str
    path: str
    forbidden: tuple[str, ...] = ()
    # Its CRD has these rules too, so such a fault is refused before it reaches a node.
    validated: tuple[str, ...] = ()


_KARPENTER_RULES = "wrong-type", "out-of-range", "soft-without-grace"
CARRIERS = {
    ("eksctl.io", "ClusterConfig"): Carrier(
        "eksctl",
        "nodeGroups[].kubeletExtraConfig",
        (
            *("apiVersion", "kind", "address", "authentication", "authorization"),
            *("clusterDomain", "serverTLSBootstrap"),
        ),
    ),
    ("node.eks.aws", "NodeConfig"): Carrier("nodeadm", "spec.kubelet.config"),
    ("karpenter.k8s.aws", "EC2NodeClass"): Carrier(
        "Karpenter", "spec.kubelet", validated=_KARPENTER_RULES
    ),
    # Karpenter kept them here until its v1.
    ("karpenter.sh", "NodePool"): Carrier(
        "Karpenter", "spec.template.spec.kubelet", validated=_KARPENTER_RULES
    ),
}
# These words show that user data sets the kubelet's flags, its file or Bottlerocket's settings.
_SETS_KUBELET = re.compile(
    r"kubelet[-_]?(?:extra|args|config)|kubelet/config|kubelet\.service\.d|max-pods|NodeConfig"
    r"|settings\.kubernetes",
    re.IGNORECASE,
)
_BOTTLEROCKET = [
    f"{groups}[].bottlerocket.settings.kubernetes" for groups in ("nodeGroups", "managedNodeGroups")
]
# The node's own file sets these, to values that depend on its image and its instance type.
_SET_BY_NODE = (
    "cgroupRoot",
    "evictionHard",
    "kubeReserved",
    "kubeReservedCgroup",
    "systemReservedCgroup",
)


def check_carrier(manifest: Manifest, release: Minor) -> Report:
    report, carrier = _unread_settings(manifest), CARRIERS[manifest.group, manifest.kind]
    for path, value in find(manifest.body, carrier.path):
        if not isinstance(value, dict):
            message, fix = f"{path[-1]} takes a mapping.", "Write key: value lines under it."
            report.findings.append(
                manifest.finding(path, "wrong-type", Effect.REFUSED, message, fix)
            )
            continue
        settings = manifest.part(path, value)
        report.extend(check_plain(settings, release, [], _SET_BY_NODE))
        for name in filter(value.__contains__, carrier.forbidden):
            words = f"{carrier.tool} doesn't allow {name} to be set.", "Remove it."
            report.findings.append(
                settings.finding((name,), "forbidden-field", Effect.REFUSED, *words)
            )
    report.findings = [
        replace(it, effect=Effect.REFUSED) if it.rule in carrier.validated else it
        for it in report.findings
    ]
    return report


def _unread_settings(manifest: Manifest) -> Report:
    """List the scripts and the Bottlerocket settings that configure the kubelet."""
    paths = [path for pattern in _BOTTLEROCKET for path, _ in find(manifest.body, pattern)]
    for pattern in USER_DATA.get((manifest.group, manifest.kind), ()):
        for path, text in find(manifest.body, pattern):
            if isinstance(text, str) and _SETS_KUBELET.search(scripts_in(text)):
                paths.append(path)
    reasons = {it: f"The kubelet settings that {manifest.field_name(it)} writes." for it in paths}
    return Report([], [manifest.not_checked("script", why, it) for it, why in reasons.items()])

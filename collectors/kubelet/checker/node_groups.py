"""This checks the settings that eksctl and nodeadm merge into an EKS node's kubelet file."""

from typing import NamedTuple

from collectors.formats.releases import Minor
from collectors.kubelet.checker.configs import check_plain
from collectors.manifests.fields import find
from collectors.manifests.manifest import Manifest
from collectors.manifests.report import Effect, Report


class Carrier(NamedTuple):
    tool: str
    path: str
    forbidden: tuple[str, ...] = ()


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
}
# The node's own file sets these, to values that depend on its image and its instance type.
_SET_BY_NODE = (
    "cgroupRoot",
    "evictionHard",
    "kubeReserved",
    "kubeReservedCgroup",
    "systemReservedCgroup",
)


def check_carrier(manifest: Manifest, release: Minor) -> Report:
    report, carrier = Report(), CARRIERS[manifest.group, manifest.kind]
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
    return report

"""These functions read what a Node says of its own state."""

from datetime import datetime

from collectors.formats.decoding import Object, dig, objects_at, parse_time, text_at

CURRENT_CONFIG = "machineconfiguration.openshift.io/currentConfig"
DESIRED_CONFIG = "machineconfiguration.openshift.io/desiredConfig"
# Each of these conditions is a fault while it is True.
PRESSURES = {
    "MemoryPressure": "is low on memory",
    "DiskPressure": "is low on disk space",
    "PIDPressure": "is low on process IDs",
    "NetworkUnavailable": "has no network route",
}


def current_config(node: Object) -> str:
    return text_at(node, "metadata", "annotations", CURRENT_CONFIG)


def is_updating(node: Object) -> bool:
    """Say whether the machine-config operator has told the node to take another config."""
    desired = text_at(node, "metadata", "annotations", DESIRED_CONFIG)
    return bool(desired) and desired != current_config(node)


def is_cordoned(node: Object) -> bool:
    return dig(node, "spec", "unschedulable") is True


def cordoned_at(node: Object) -> datetime | None:
    for taint in objects_at(node, "spec", "taints") if is_cordoned(node) else ():
        if taint.get("key") == "node.kubernetes.io/unschedulable":
            return parse_time(taint.get("timeAdded"))
    return None


def kubelet_version(node: Object) -> str:
    return text_at(node, "status", "nodeInfo", "kubeletVersion")

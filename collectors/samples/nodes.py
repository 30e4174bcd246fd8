"""This generates the sample clusters' nodes."""

from collectors.formats.decoding import Object


def node(
    name: str, role: str, kubelet: str, conditions: list[Object], runtime: str = "", **capacity: str
) -> Object:
    versions = {
        "kubeletVersion": f"v{kubelet}",
        "containerRuntimeVersion": runtime or f"cri-o://{kubelet}",
    }
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": {f"node-role.kubernetes.io/{role}": ""}},
        "status": {
            "capacity": {"ephemeral-storage": "120Gi", **capacity},
            "conditions": conditions,
            "nodeInfo": versions,
        },
    }

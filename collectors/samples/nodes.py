"""This generates the sample clusters' nodes."""

from collectors.formats.decoding import Object


def node(
    name: str, role: str, kubelet: str, runtime: str = "", *, is_ready: bool = True, **capacity: str
) -> Object:
    ready = {"type": "Ready", "status": "True"}
    if not is_ready:
        ready |= {"status": "Unknown", "message": "Kubelet stopped posting node status."}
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
            "conditions": [ready],
            "nodeInfo": versions,
        },
    }

"""What is kept of an object from a cluster or a file."""

from datetime import datetime
from typing import Any

from collectors.formats.decoding import Object, dig, objects_at, parse_time, text_at
from collectors.kubelet.layering import SUFFIX_ANNOTATION
from collectors.manifests.manifest import PROFILE_LABEL

# By kind: True keeps a value whole, and a mapping keeps those of its keys, in a list's items too.
_KEPT: dict[str, Object] = {
    "KubeletConfig": {
        "metadata": {
            "name": True,
            "creationTimestamp": True,
            "finalizers": True,
            "annotations": {SUFFIX_ANNOTATION: True},
            "labels": {PROFILE_LABEL: True},
            "ownerReferences": {"kind": True, "name": True, "controller": True},
        },
        "spec": True,
        "status": {"conditions": {"type": True, "status": True, "message": True}},
    },
    "MachineConfigPool": {
        "metadata": {"name": True, "labels": True},
        "spec": {
            **dict.fromkeys(("machineConfigSelector", "nodeSelector"), True),
            **dict.fromkeys(("maxUnavailable", "paused"), True),
            "configuration": {"source": {"name": True}},
        },
        "status": {
            **dict.fromkeys(("machineCount", "updatedMachineCount"), True),
            "conditions": {"type": True, "status": True, "message": True},
        },
    },
    "Node": {"metadata": {"name": True, "labels": True}, "status": {"capacity": True}},
}


def essentials(item: Object) -> Object:
    kept: Object = _keep(item, {"apiVersion": True, "kind": True, **_KEPT[item["kind"]]})
    settings = dig(kept, "spec", "kubeletConfig")
    if isinstance(settings, dict):
        kept["spec"] = kept["spec"] | {"kubeletConfig": dict(map(_masked, settings.items()))}
    return kept


def resource_version(item: Object) -> int:
    text = text_at(item, "metadata", "resourceVersion")
    return int(text) if text.isdecimal() and len(text) <= 18 else 0


def newest_time(item: Object) -> datetime | None:
    times = [dig(item, "metadata", "creationTimestamp")]
    times += [entry.get("time") for entry in objects_at(item, "metadata", "managedFields")]
    for condition in objects_at(item, "status", "conditions"):
        times += [condition.get("lastTransitionTime"), condition.get("lastHeartbeatTime")]
    return max(filter(None, map(parse_time, times)), default=None)


def _keep(value: Any, shape: Any) -> Any:
    if shape is True:
        return value
    if isinstance(value, list):
        return [_keep(item, shape) for item in value if isinstance(item, dict)]
    if isinstance(value, dict):
        return {key: _keep(value[key], shape[key]) for key in shape if key in value}
    return None


def _masked(setting: tuple[str, Any]) -> tuple[str, Any]:
    """The headers for a static pod URL are where its credentials go."""
    key, value = setting
    if key.lower() != "staticpodurlheader" or not isinstance(value, dict):
        return setting
    return key, {name: ["…"] if isinstance(it, list) else "…" for name, it in value.items()}

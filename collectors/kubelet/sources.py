"""The `kubeletconfigs` source reads these kinds of object, and keeps these fields of them."""

from functools import partial

from collectors.api.polling import Collector
from collectors.formats.decoding import Object
from collectors.kubelet.pools.layering import SUFFIX_ANNOTATION
from collectors.manifests.manifest import PROFILE_LABEL
from collectors.objects.kinds import KUBELET_CONFIG, NODE, POOL, Kind
from collectors.objects.sources import file_kind, poll_kinds

_CONDITIONS = {"type": True, "status": True, "message": True}

# The configs come first, so that they are checked even where the rest is denied.
FIELDS: dict[Kind, Object] = {
    KUBELET_CONFIG: {
        "metadata": {
            "creationTimestamp": True,
            "finalizers": True,
            "annotations": {SUFFIX_ANNOTATION: True},
            "labels": {PROFILE_LABEL: True},
            "ownerReferences": {"kind": True, "name": True, "controller": True},
        },
        "spec": True,
        "status": {"conditions": _CONDITIONS},
    },
    POOL: {
        "metadata": {"labels": True},
        "spec": {
            "configuration": {"source": {"name": True}},
            "machineConfigSelector": True,
            "maxUnavailable": True,
            "nodeSelector": True,
            "paused": True,
        },
        "status": {"machineCount": True, "updatedMachineCount": True, "conditions": _CONDITIONS},
    },
    NODE: {"metadata": {"labels": True}, "status": {"capacity": True}},
}
KINDS = list(FIELDS)

SOURCE = Collector("kubeletconfigs", "Kubelet configs", partial(poll_kinds, KINDS))
FILE_KINDS = [file_kind(kind, SOURCE.name) for kind in KINDS]

"""The kubelet's sources read these kinds of object, and keep these fields of them."""

from functools import partial

from collectors.api.polling import Collector
from collectors.formats.decoding import Object
from collectors.kubelet.pools.layering import SUFFIX_ANNOTATION
from collectors.manifests.manifest import PROFILE_LABEL
from collectors.objects.kinds import FEATURE_GATE, KUBELET_CONFIG, NODE, POOL, Kind
from collectors.objects.sources import file_kind, poll_kinds

_CONDITIONS = {"type": True, "status": True, "message": True}
_NAMES = {"name": True}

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
    FEATURE_GATE: {
        "spec": {"featureSet": True, "customNoUpgrade": {"enabled": True, "disabled": True}},
        "status": {"featureGates": {"version": True, "enabled": _NAMES, "disabled": _NAMES}},
    },
}
KINDS = list(FIELDS)

SOURCE = Collector("kubeletconfigs", "Kubelet configs", partial(poll_kinds, [KUBELET_CONFIG, POOL]))
NODES = Collector("nodes", "Nodes", partial(poll_kinds, [NODE]), may_be_denied=True)
FEATURE_GATES = Collector(
    "featuregates",
    "FeatureGate",
    partial(poll_kinds, [FEATURE_GATE]),
    min_interval=3600,
    may_be_denied=True,
)
SOURCE_OF = {KUBELET_CONFIG: SOURCE, POOL: SOURCE, NODE: NODES, FEATURE_GATE: FEATURE_GATES}
FILE_KINDS = [file_kind(kind, source.name) for kind, source in SOURCE_OF.items()]

"""This table says where each kind of wrapper keeps its objects, and how it applies them."""

import re
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from enum import Enum, auto

from collectors.formats.decoding import Object, text_at
from collectors.manifests.fields import FieldPath, find, value_at
from collectors.manifests.manifest import Manifest
from collectors.manifests.templating import PLACEHOLDER

POLICY, WORK = "policy.open-cluster-management.io", "work.open-cluster-management.io"
HIVE = "hive.openshift.io"
_RAW = "object-templates-raw"

_OBJECT_KEYS = [re.compile(rf'(?m)(?:^|[{{,]\s*"|^ *"){key}"?:') for key in ("apiVersion", "kind")]
_NODE_CONFIG = re.compile(r"(?m)^kind: [\"']?NodeConfig\b")


class Applied(Enum):
    WHOLE = auto()
    # It is merged into the object that is already there, so it may leave fields out.
    MERGED = auto()
    # Only its apiVersion, kind and name are an object's.
    AS_REFERENCE = auto()
    # A generator merges it into an object from another file.
    AS_PATCH = auto()
    # A template decides whether it is applied or forbidden.
    PERHAPS = auto()
    NEVER = auto()


@dataclass(frozen=True)
class Wrapper:
    # This is the pattern of the fields that hold objects, or that hold text if `in_text` is given.
    path: str
    # This is the pattern of the objects in that text. It is empty if they are its documents.
    in_text: str | None = None
    _: KW_ONLY
    # This gets the value in which an object was found, and the object's path in it.
    applied: Callable[[Object, FieldPath], Applied] = lambda holder, path: Applied.WHOLE
    # The text is read only if this is true of it, since such a field may hold anything else.
    holds_objects: Callable[[str], object] = lambda text: True
    # Its controller fills in templates before it applies the objects.
    has_templates: bool = False
    # Its objects go to other clusters or nodes than its own.
    sends_elsewhere: bool = False


def compliance(compliance_type: str) -> Applied:
    by_type = {"mustnothave": Applied.NEVER, "mustonlyhave": Applied.WHOLE}
    return by_type.get(compliance_type.lower(), Applied.MERGED)


def _by_compliance_type(holder: Object, path: FieldPath) -> Applied:
    chosen = text_at(value_at(holder, path[:-1]), "complianceType")
    return Applied.PERHAPS if PLACEHOLDER.search(chosen) else compliance(chosen)


def _by_update_strategy(work: Object, path: FieldPath) -> Applied:
    name = text_at(value_at(work, path), "metadata", "name")
    for _, config in find(value_at(work, path[:-3]), "manifestConfigs[]"):
        if text_at(config, "resourceIdentifier", "name") == name:
            strategies = {"ServerSideApply": Applied.MERGED, "ReadOnly": Applied.AS_REFERENCE}
            return strategies.get(text_at(config, "updateStrategy", "type"), Applied.WHOLE)
    return Applied.WHOLE


def _has_object_keys(text: str) -> bool:
    return all(key.search(text) for key in _OBJECT_KEYS)


def _work(spec: str) -> list[Wrapper]:
    path = f"{spec}.workload.manifests[]"
    return [Wrapper(path, applied=_by_update_strategy, sends_elsewhere=True)]


def _node_config(path: str) -> list[Wrapper]:
    return [Wrapper(path, "", holds_objects=_NODE_CONFIG.search, sends_elsewhere=True)]


def _patches(path: str) -> list[Wrapper]:
    return [Wrapper(path, applied=lambda *_: Applied.AS_PATCH)]


_SYNC_SET = [
    Wrapper("spec.resources[]", has_templates=True, sends_elsewhere=True),
    Wrapper("spec.patches[]", applied=lambda *_: Applied.AS_REFERENCE, sends_elsewhere=True),
]
_TEMPLATE = [Wrapper("objects[]", has_templates=True)]

WRAPPERS: dict[tuple[str, str], list[Wrapper]] = {
    (POLICY, "Policy"): [
        Wrapper(
            "spec.policy-templates[].objectDefinition", has_templates=True, sends_elsewhere=True
        )
    ],
    (POLICY, "ConfigurationPolicy"): [
        Wrapper(*paths, applied=_by_compliance_type, has_templates=True)
        for paths in [
            ("spec.object-templates[].objectDefinition", None),
            ("spec.object-templates-raw", "[].objectDefinition"),
        ]
    ],
    (POLICY, _RAW): [
        Wrapper(_RAW, "[].objectDefinition", applied=_by_compliance_type, has_templates=True)
    ],
    (POLICY, "PolicyGenerator"): _patches("policies[].manifests[].patches[]"),
    ("ran.openshift.io", "PolicyGenTemplate"): _patches("spec.sourceFiles[]"),
    (WORK, "ManifestWork"): _work("spec"),
    (WORK, "ManifestWorkReplicaSet"): _work("spec.manifestWorkTemplate"),
    ("addon.open-cluster-management.io", "AddOnTemplate"): [
        replace(each, has_templates=True) for each in _work("spec.agentSpec")
    ],
    (HIVE, "SyncSet"): _SYNC_SET,
    (HIVE, "SelectorSyncSet"): _SYNC_SET,
    ("template.openshift.io", "Template"): _TEMPLATE,
    ("", "Template"): _TEMPLATE,
    # A HyperShift NodePool reads the first two keys, and kubeadm the third.
    ("", "ConfigMap"): [
        Wrapper(f"data.{key}", "", holds_objects=_has_object_keys, sends_elsewhere=True)
        for key in ("config", "tuning", "kubelet")
    ],
    ("eksctl.io", "ClusterConfig"): [
        *_node_config("nodeGroups[].overrideBootstrapCommand"),
        *_node_config("managedNodeGroups[].overrideBootstrapCommand"),
    ],
    ("karpenter.k8s.aws", "EC2NodeClass"): _node_config("spec.userData"),
}


def with_implied_type(manifest: Manifest) -> Manifest:
    """A PolicyGenerator also takes a file that has only raw templates. This gives it a type."""
    if manifest.kind or _RAW not in manifest.body:
        return manifest
    return replace(manifest, body=manifest.body | {"apiVersion": f"{POLICY}/v1", "kind": _RAW})


def wrappers_of(manifest: Manifest) -> list[Wrapper]:
    return WRAPPERS.get((manifest.group, manifest.kind), [])

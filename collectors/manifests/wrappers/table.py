"""This table says where each kind of wrapper keeps its objects, and how it applies them."""

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass, replace
from enum import Enum, auto
from typing import Any

from collectors.formats.decoding import Object, text_at
from collectors.manifests.fields import FieldPath, find, value_at
from collectors.manifests.manifest import Manifest
from collectors.manifests.templating import PLACEHOLDER
from collectors.manifests.wrappers.shapes import is_object_text, objects_under
from collectors.manifests.wrappers.user_data import has_node_config

POLICY, WORK = "policy.open-cluster-management.io", "work.open-cluster-management.io"
HIVE = "hive.openshift.io"
_RAW = "object-templates-raw"

# These fields hold what an EKS node runs or reads as it starts.
USER_DATA = {
    ("eksctl.io", "ClusterConfig"): [
        f"{groups}[].{field}"
        for groups in ("nodeGroups", "managedNodeGroups")
        for field in ("overrideBootstrapCommand", "preBootstrapCommands[]")
    ],
    ("karpenter.k8s.aws", "EC2NodeClass"): ["spec.userData"],
}


class Applied(Enum):
    """This says what a wrapper's controller does with an object inside it."""

    WHOLE = auto()
    # It is merged into the object that is already there, so it may leave fields out.
    MERGED = auto()
    # It only refers to an object, so just its apiVersion, kind and name are checked.
    AS_REFERENCE = auto()
    # A generator merges it into an object from another file.
    AS_PATCH = auto()
    # A template decides whether it is applied or forbidden.
    UNKNOWN = auto()
    NEVER = auto()


@dataclass(frozen=True)
class Wrapper:
    # This is the pattern of the fields that hold objects, or that hold text if `in_text` is given.
    path: str
    # This is the pattern of the objects in that text. It is empty if they are its documents.
    in_text: str | None = None
    _: KW_ONLY
    # This says how an object is applied, given the value that holds it and its path there.
    applied: Callable[[Object, FieldPath], Applied] = lambda holder, path: Applied.WHOLE
    # The text is read only if this is true of it, since such a field may hold anything else.
    holds_objects: Callable[[str], object] = lambda text: True
    # Its controller fills in templates before it applies the objects.
    has_templates: bool = False
    # Its objects go to other clusters or nodes than its own.
    sends_elsewhere: bool = False
    # The path leads to a chart's values, which may have objects at any depth, or none.
    is_chart_values: bool = False

    def texts_in(self, body: Object) -> Iterator[tuple[FieldPath, str]]:
        """Yield the strings that are to be parsed for objects."""
        for path, value in self.find(body, self.path):
            if isinstance(value, str) and self.holds_objects(value):
                yield path, value

    def find(self, holder: Any, pattern: str) -> list[tuple[FieldPath, Any]]:
        found = find(holder, pattern)
        if self.is_chart_values:
            return [pair for path, value in found for pair in objects_under(value, path)]
        return found


def compliance(compliance_type: str) -> Applied:
    by_type = {"mustnothave": Applied.NEVER, "mustonlyhave": Applied.WHOLE}
    return by_type.get(compliance_type.lower(), Applied.MERGED)


def _by_compliance_type(holder: Object, path: FieldPath) -> Applied:
    chosen = text_at(value_at(holder, path[:-1]), "complianceType")
    return Applied.UNKNOWN if PLACEHOLDER.search(chosen) else compliance(chosen)


def _by_update_strategy(work: Object, path: FieldPath) -> Applied:
    name = text_at(value_at(work, path), "metadata", "name")
    for _, config in find(value_at(work, path[:-3]), "manifestConfigs[]"):
        if text_at(config, "resourceIdentifier", "name") == name:
            strategies = {"ServerSideApply": Applied.MERGED, "ReadOnly": Applied.AS_REFERENCE}
            return strategies.get(text_at(config, "updateStrategy", "type"), Applied.WHOLE)
    return Applied.WHOLE


def _work(spec: str) -> list[Wrapper]:
    path = f"{spec}.workload.manifests[]"
    return [Wrapper(path, applied=_by_update_strategy, sends_elsewhere=True)]


def _node_config(path: str) -> Wrapper:
    return Wrapper(path, "", holds_objects=has_node_config, sends_elsewhere=True)


def _chart_values(path: str) -> list[Wrapper]:
    """A chart may add fields to the objects in its values, and may render templates in them."""
    merged = Wrapper(
        path, applied=lambda *_: Applied.MERGED, has_templates=True, is_chart_values=True
    )
    return [merged, replace(merged, in_text="")]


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
        Wrapper(f"data.{key}", "", holds_objects=is_object_text, sends_elsewhere=True)
        for key in ("config", "tuning", "kubelet")
    ],
    ("helm.toolkit.fluxcd.io", "HelmRelease"): _chart_values("spec.values"),
    ("argoproj.io", "Application"): [
        *_chart_values("spec.source.helm.valuesObject"),
        *_chart_values("spec.sources[].helm.valuesObject"),
    ],
    **{kind: list(map(_node_config, paths)) for kind, paths in USER_DATA.items()},
}


def with_implied_type(manifest: Manifest) -> Manifest:
    """A PolicyGenerator also takes a file that has only raw templates. This gives it a type."""
    if manifest.kind or _RAW not in manifest.body:
        return manifest
    return replace(manifest, body=manifest.body | {"apiVersion": f"{POLICY}/v1", "kind": _RAW})


def wrappers_of(manifest: Manifest) -> list[Wrapper]:
    return WRAPPERS.get((manifest.group, manifest.kind), [])

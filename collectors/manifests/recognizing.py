"""This tells a broken manifest from another tool's file, which may have a `kind` of its own."""

import re

from collectors.formats.decoding import text_at
from collectors.manifests.manifest import Manifest
from collectors.manifests.wrappers.table import WRAPPERS

# Names that other tools often use too, such as Project and User, are left out.
_BUILT_IN_KINDS = """
    APIService BuildConfig ClusterRole ClusterRoleBinding ConfigMap CronJob CustomResourceDefinition
    DaemonSet Deployment DeploymentConfig HorizontalPodAutoscaler ImageStream Ingress IngressClass
    Job KubeletConfig KubeletConfiguration LimitRange MachineConfig MachineConfigPool
    MutatingWebhookConfiguration Namespace NetworkPolicy PerformanceProfile PersistentVolume
    PersistentVolumeClaim Pod PodDisruptionBudget PodSecurityPolicy PriorityClass ReplicaSet
    ReplicationController ResourceQuota Role RoleBinding Route Secret Service ServiceAccount
    StatefulSet StorageClass ValidatingWebhookConfiguration
"""
_KNOWN_KINDS = {*_BUILT_IN_KINDS.split(), *(kind for _, kind in WRAPPERS)}
_METADATA_KEYS = {
    *("name", "generateName", "namespace", "labels", "annotations", "finalizers", "uid"),
    *("ownerReferences", "creationTimestamp", "generation", "resourceVersion", "managedFields"),
}
# Other tools have versions such as 1 or 2023-01-01. A template may stand in the version's place.
_API_VERSION = rb"""apiVersion["']?\s*:\s*["']?(?:v1\b|[\w.-]+/v\d|\{[{%]|\$)"""
_TOP_API_VERSION, _ANY_API_VERSION = re.compile(rb"(?m)^" + _API_VERSION), re.compile(_API_VERSION)
_TOP_KIND, _ANY_KIND = (
    re.compile(rb"""(?m)^kind:\s*["']?(\w+)"""),
    re.compile(rb"""kind["']?\s*:"""),
)


def is_broken_text(data: bytes) -> bool:
    """Say whether text that doesn't parse was meant as a manifest."""
    if (kind := _TOP_KIND.search(data)) and kind[1].decode() in _KNOWN_KINDS:
        return True
    has_both = _ANY_API_VERSION.search(data) and _ANY_KIND.search(data)
    return bool(has_both or _TOP_API_VERSION.search(data))


def is_broken_object(mapping: Manifest) -> bool:
    """Say whether a mapping that lacks its apiVersion or its kind can only be a manifest."""
    body, metadata = mapping.body, mapping.body.get("metadata")
    if mapping.kind.startswith("KubeletConfig"):
        return True
    if not isinstance(metadata, dict) or not metadata.keys() <= _METADATA_KEYS:
        return False
    keys = {re.sub("[-_]", "", key).lower() for key in body}
    if {"apiversion", "kind"} <= keys or (mapping.api_version and "spec" in body):
        return True
    has_content = bool(keys - {"kind", "metadata"})
    return (
        bool(mapping.kind)
        and has_content
        and (mapping.kind in _KNOWN_KINDS or "namespace" in metadata)
    )


def resembles_object(mapping: Manifest) -> bool:
    """Say whether a mapping has an object's shape, as other tools' files may have too."""
    has_parts = "spec" in mapping.body and "metadata" in mapping.body
    return has_parts or (any(mapping.type) and bool(text_at(mapping.body, "metadata", "name")))

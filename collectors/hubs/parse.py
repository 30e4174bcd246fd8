"""This module reads what a hub knows of a cluster from its ManagedCluster, and its token."""

import base64
import re
from typing import NamedTuple

from collectors.formats.decoding import Object, objects_at, text_at
from collectors.formats.labels import labels_of
from collectors.formats.releases import minor_of

AVAILABLE = "ManagedClusterConditionAvailable"
TOKEN_LABEL = "authentication.open-cluster-management.io/is-managed-serviceaccount"


class ManagedCluster(NamedTuple):
    name: str
    labels: dict[str, str]
    # This is the status of the Available condition, or "" if there is none yet.
    condition: str
    kubernetes_version: str
    openshift_version: str
    openshift_id: str
    # These are the IDs and URLs that it claims. They only ever serve to recognise it.
    identifiers: frozenset[str]

    @property
    def available(self) -> bool | None:
        return {"True": True, "False": False}.get(self.condition)

    @property
    def is_the_hub(self) -> bool:
        return self.name == "local-cluster" or self.labels.get("local-cluster") == "true"


def parse_managed_cluster(item: Object) -> ManagedCluster:
    labels = labels_of(item)
    claims = _by_key(objects_at(item, "status", "clusterClaims"), "name", "value")
    conditions = _by_key(objects_at(item, "status", "conditions"), "type", "status")
    urls = (text_at(it, "url") for it in objects_at(item, "spec", "managedClusterClientConfigs"))
    openshift_id = claims.get("id.openshift.io", "")[:100]
    ids = openshift_id, claims.get("id.k8s.io", ""), labels.get("clusterID", "")
    kubernetes_version, openshift_version = versions_in(item)
    return ManagedCluster(
        name=text_at(item, "metadata", "name"),
        labels=labels,
        condition=conditions.get(AVAILABLE, "")[:16],
        kubernetes_version=kubernetes_version,
        openshift_version=openshift_version,
        openshift_id=openshift_id,
        identifiers=identifiers(*ids, *urls),
    )


def versions_in(item: Object) -> tuple[str, str]:
    """Return the versions of Kubernetes and of OpenShift. Each is empty if it isn't given."""
    claims = _by_key(objects_at(item, "status", "clusterClaims"), "name", "value")
    openshift = _version(claims.get("version.openshift.io", ""))
    openshift = openshift or _version(text_at(item, "metadata", "labels", "openshiftVersion"))
    return _version(text_at(item, "status", "version", "kubernetes")), openshift


def identifiers(*ids_and_urls: str) -> frozenset[str]:
    """Return these in one spelling, so that a URL matches with or without its default port."""
    return frozenset(it.lower().rstrip("/").removesuffix(":443") for it in ids_and_urls if it)


def token_in(secret: Object) -> str:
    """Return the token of a ManagedServiceAccount's Secret, or "" for any other Secret."""
    if labels_of(secret).get(TOKEN_LABEL) != "true":
        return ""
    token = base64.b64decode(text_at(secret, "data", "token")).strip()
    return token.decode() if re.fullmatch(rb"[!-~]+", token) else ""


def _by_key(items: list[Object], key: str, value: str) -> dict[str, str]:
    return {text_at(item, key): text_at(item, value) for item in items}


def _version(text: str) -> str:
    return text[:100] if minor_of(text) else ""

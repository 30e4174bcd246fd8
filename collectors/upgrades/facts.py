"""`Facts` holds all that the checks may know about one cluster, so that they need no database."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime

from django.utils.functional import cached_property

from collectors.clusters.models import Cluster
from collectors.formats.decoding import Object, dig, text_at
from collectors.formats.labels import labels_of
from collectors.formats.releases import Minor, kubernetes_in, minor_of, openshift_with, patch_of
from collectors.kubelet.inventory import Inventory
from collectors.kubelet.sources import KINDS as KUBELET_KINDS
from collectors.objects.kinds import CLUSTER_VERSION, KUBELET_CONFIG, NODE, POOL, Kind
from collectors.objects.load import ObjectList
from collectors.removals.models import Waiver
from collectors.removals.readiness.evidence import Evidence
from collectors.upgrades.kinds import OPERATOR
from collectors.upgrades.route import Release

# A managed service shows itself by this text in a version, or by this prefix in a node's labels.
_SERVICES = {
    "eks": ("-eks-", "eks.amazonaws.com/"),
    "gke": ("-gke.", "cloud.google.com/gke-"),
    "aks": ("-aks", "kubernetes.azure.com/"),
}


@dataclass(frozen=True)
class Facts:
    cluster: Cluster
    objects: Mapping[Kind, ObjectList]
    removals: Evidence
    # Support dates and waivers go by the real day, on a snapshot too.
    today: date
    # These are the waivers in force, by the identity of the obstacle that each is for.
    waivers: Mapping[str, Waiver] = field(default_factory=dict)
    # These nodes' kubelets said that they use cgroup v1 when they last started, at these times.
    cgroup_v1_starts: Mapping[str, datetime] = field(default_factory=dict)
    _inventories: dict[Minor | None, Inventory] = field(default_factory=dict)

    def items(self, *kinds: Kind) -> list[Object]:
        return [item for kind in kinds for item in self.objects[kind].items]

    def one(self, kind: Kind, name: str = "cluster") -> Object:
        """Return the object of this name, or an empty one."""
        return next((it for it in self.items(kind) if dig(it, "metadata", "name") == name), {})

    def is_read(self, *kinds: Kind) -> bool:
        return all(self.objects[kind].is_read for kind in kinds)

    @property
    def is_blank(self) -> bool:
        """Return whether nothing is stored about the cluster but its version."""
        has_objects = any(each.is_read or each.items for each in self.objects.values())
        return self.removals.is_blank and not (has_objects or self.waivers or self.cgroup_v1_starts)

    @cached_property
    def is_openshift(self) -> bool:
        only_its_own = CLUSTER_VERSION, OPERATOR, POOL, KUBELET_CONFIG
        return self.removals.is_openshift or bool(self.items(*only_its_own))

    @cached_property
    def running(self) -> Release:
        cluster, kubernetes = self.cluster, self.removals.version
        if openshift := self.removals.openshift:
            return Release(kubernetes_in(openshift), openshift, patch_of(cluster.openshift_version))
        if self.is_openshift and kubernetes:
            return Release(kubernetes, openshift_with(kubernetes))
        is_own_patch = minor_of(cluster.kubernetes_version) == kubernetes
        return Release(kubernetes, None, patch_of(cluster.kubernetes_version * is_own_patch))

    @cached_property
    def product(self) -> str:
        return product_of(self.cluster, self.items(NODE), self.is_openshift)

    def kubelets_at(self, release: Minor | None = None) -> Inventory:
        """Return the KubeletConfigs as they are judged in a later release, or in this one."""
        if release not in self._inventories:
            objects = {kind: self.objects[kind] for kind in KUBELET_KINDS}
            self._inventories[release] = Inventory(self.cluster, objects, release)
        return self._inventories[release]


def product_of(cluster: Cluster, nodes: list[Object], is_openshift: bool) -> str:
    """Return the distribution, by its name in the table of support dates."""
    if is_openshift:
        return "openshift"
    for node in nodes[:20] or [{}]:
        kubelet = text_at(node, "status", "nodeInfo", "kubeletVersion")
        versions, labels = cluster.kubernetes_version + kubelet, labels_of(node)
        for product, (in_version, in_label) in _SERVICES.items():
            if in_version in versions or any(key.startswith(in_label) for key in labels):
                return product
    return "kubernetes"

"""An inventory holds one cluster's stored configs, pools and nodes, and the report on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.utils.functional import cached_property

from collectors.clusters.models import Cluster
from collectors.formats.releases import Minor
from collectors.kubelet.checker.clusters import layout_of
from collectors.kubelet.checker.manifests import check_manifests
from collectors.kubelet.config.fields import NEWEST
from collectors.kubelet.pools.layout import Layout
from collectors.kubelet.pools.pool_state import PoolState
from collectors.kubelet.sources import KINDS
from collectors.kubelet.syntax.formatting import listed
from collectors.manifests.manifest import Manifest
from collectors.manifests.report import NotChecked, Report
from collectors.objects.kinds import KUBELET_CONFIG, POOL, Kind
from collectors.objects.load import ObjectList, load_objects


@dataclass(frozen=True)
class Inventory:
    cluster: Cluster
    objects: Mapping[Kind, ObjectList]
    # If this is given, the configs are judged as they would be after an upgrade to it.
    later_release: Minor | None = None

    @property
    def release(self) -> Minor:
        return self.later_release or self.cluster.minor or NEWEST

    @cached_property
    def manifests(self) -> list[Manifest]:
        return [Manifest(item) for found in self.objects.values() for item in found.items]

    @property
    def has_all_pools(self) -> bool:
        """No OpenShift cluster is without pools, so an empty list means that none were read."""
        return self.objects[POOL].is_polled and bool(self.objects[POOL].items)

    @cached_property
    def layout(self) -> Layout:
        return layout_of(self.manifests, self.release, has_all_pools=self.has_all_pools)

    @cached_property
    def pools(self) -> list[PoolState]:
        return [state for state in self.layout.states if not state.pool.is_assumed]

    @cached_property
    def report(self) -> Report:
        configs = [config.manifest for config in self.layout.configs]
        report = check_manifests(configs, self.layout, self.release)
        if self.cluster.minor is None:
            report.not_checked += map(guessed_release, configs)
        report.not_checked += self.unexplained_configs
        return report

    @property
    def unexplained_configs(self) -> list[NotChecked]:
        """Report the pools with a generated config that none of the cluster's configs explains."""
        pools = [] if self.lacks_configs else self.pools
        return [_unexplained(state) for state in pools if state.unexplained]

    @cached_property
    def lacks_configs(self) -> bool:
        """Files may hold only some configs, but a pool lists those that were generated for it."""
        configs = self.objects[KUBELET_CONFIG]
        if configs.is_polled:
            return False
        pools_tell = any(state.pool.machine_configs for state in self.pools)
        return any(state.unexplained for state in self.pools) or not (configs.is_read or pools_tell)

    @property
    def files_lack_configs(self) -> bool:
        """Say whether this is a snapshot of OpenShift, to which the user should add the configs."""
        is_openshift = bool(self.pools or self.cluster.openshift_version)
        return self.cluster.is_snapshot and is_openshift and self.lacks_configs

    def knows(self, state: PoolState) -> bool:
        """Say whether every config that may set this pool's settings is at hand."""
        return not (self.lacks_configs or state.unexplained)


def load_inventories(clusters: Sequence[Cluster]) -> list[Inventory]:
    objects = load_objects(clusters, KINDS)
    return [Inventory(cluster, objects[cluster.pk]) for cluster in clusters]


def load_inventory(cluster: Cluster) -> Inventory:
    return load_inventories([cluster])[0]


def guessed_release(config: Manifest) -> NotChecked:
    reason = f"The cluster's version isn't known, so Kubernetes {NEWEST} was assumed."
    return config.not_checked("release", reason)


def _unexplained(state: PoolState) -> NotChecked:
    reason = (
        f"No KubeletConfig explains {listed(state.unexplained, 'and')} on this pool, so its "
        "settings aren't known. Delete a MachineConfig that a deleted config left behind."
    )
    return NotChecked("", state.pool.name, "unexplained-config", reason)

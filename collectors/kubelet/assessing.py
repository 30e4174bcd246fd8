"""Each cluster's stored objects, judged for its present release."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
from django.utils.functional import cached_property

from collectors.clusters.models import Cluster
from collectors.formats.releases import Minor
from collectors.kubelet.config.fields import NEWEST
from collectors.kubelet.linting import check_in, scene_of
from collectors.kubelet.models import Listing, StoredObject
from collectors.kubelet.scene import PoolView, Scene
from collectors.manifests.manifest import Manifest
from collectors.manifests.report import Report


@dataclass(frozen=True)
class Basis:
    """Everything that an assessment depends on. `polled` holds the kinds that were read whole."""

    release: Minor | None
    revisions: frozenset[object]
    polled: frozenset[str]


@dataclass(frozen=True)
class Assessment:
    basis: Basis
    manifests: Sequence[Manifest]

    @property
    def release(self) -> Minor:
        return self.basis.release or NEWEST

    @cached_property
    def has_all_pools(self) -> bool:
        has_pools = any(manifest.kind == "MachineConfigPool" for manifest in self.manifests)
        return has_pools and "MachineConfigPool" in self.basis.polled

    @cached_property
    def scene(self) -> Scene:
        return scene_of(self.manifests, self.release, all_pools=self.has_all_pools)

    @cached_property
    def pools(self) -> list[PoolView]:
        return [view for view in self.scene.views if not view.pool.assumed]

    @cached_property
    def report(self) -> Report:
        configs = [config.manifest for config in self.scene.configs]
        report = check_in([self.scene], configs, self.release)
        if self.basis.release is None:
            reason = f"The cluster's version isn't known, so Kubernetes {NEWEST} was assumed."
            report.not_checked += [config.not_checked("release", reason) for config in configs]
        return report

    @property
    def lacks_configs(self) -> bool:
        """Files don't say that they hold every config, but a pool lists what was made for it."""
        if "KubeletConfig" in self.basis.polled:
            return False
        listed = any(view.pool.generated is not None for view in self.pools)
        return any(view.unseen for view in self.pools) or not (listed or self.scene.configs)


# The last assessment of each cluster, by its id. Judging a large fleet afresh is too slow for
# every page view.
_latest: dict[int, Assessment] = {}


def assess(clusters: Sequence[Cluster]) -> dict[Cluster, Assessment]:
    """One query, and a second for the objects of any clusters that have changed."""
    listings = defaultdict(list)
    for listing in Listing.objects.filter(cluster__in=clusters):
        listings[listing.cluster_id].append(listing)
    bases = {cluster.pk: _basis(cluster, listings[cluster.pk]) for cluster in clusters}
    found = {pk: it for pk, basis in bases.items() if (it := _latest.get(pk)) and it.basis == basis}
    changed = [pk for pk in bases if pk not in found and listings[pk]]
    manifests = defaultdict(list)
    rows = StoredObject.objects.filter(cluster__in=changed).order_by("name", "kind")
    for pk, body in rows.values_list("cluster", "body"):
        manifests[pk].append(Manifest(msgspec.json.decode(body)))
    for pk in bases.keys() - found:
        _latest[pk] = found[pk] = Assessment(bases[pk], manifests[pk])
    return {cluster: found[cluster.pk] for cluster in clusters}


def _basis(cluster: Cluster, listings: Sequence[Listing]) -> Basis:
    return Basis(
        cluster.minor,
        frozenset(listing.revision for listing in listings),
        frozenset(listing.kind for listing in listings if listing.whole_at),
    )

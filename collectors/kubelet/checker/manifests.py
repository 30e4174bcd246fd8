"""This is the checker's entry point: it gives each manifest to the check for its kind."""

from collections.abc import Sequence

from collectors.formats.releases import Minor
from collectors.kubelet.checker.admission import NO_POOL
from collectors.kubelet.checker.clusters import (
    by_cluster,
    is_partial,
    layout_of,
    nodes_among,
)
from collectors.kubelet.checker.configs import check_alone, check_config, check_plain
from collectors.kubelet.checker.look_alikes import PLAIN, WRAPPED, check_look_alike
from collectors.kubelet.checker.node_groups import CARRIERS, check_carrier
from collectors.kubelet.checker.profiles import PROFILE, check_profile
from collectors.kubelet.config.fields import NEWEST
from collectors.kubelet.config.openshift import KubeletConfig
from collectors.kubelet.pools.layout import Layout
from collectors.kubelet.pools.merging import merged_settings
from collectors.kubelet.rules.capacity import Placement
from collectors.manifests.manifest import Manifest
from collectors.manifests.report import Report


def check_kubelets(manifests: Sequence[Manifest], release: Minor | None) -> Report:
    """Check the configs among these manifests, against any pools and nodes among them."""
    release, report = release or NEWEST, Report()
    placed: set[Manifest] = set()
    for cluster in by_cluster(manifests):
        layout = layout_of(cluster, release)
        configs = [config.manifest for config in layout.configs]
        report.extend(check_manifests(configs, layout, release))
        placed.update(configs)
    report.extend(check_manifests([one for one in manifests if one not in placed], None, release))
    return report


def check_manifests(manifests: Sequence[Manifest], layout: Layout | None, release: Minor) -> Report:
    """Report on these manifests alone, although the layout may hold other configs too."""
    report, nodes = Report(), nodes_among(manifests)
    placed = {config.manifest: config for config in layout.configs} if layout else {}
    for manifest in manifests:
        if layout and manifest in placed:
            report.extend(check_config(placed[manifest], layout))
        elif manifest.type == WRAPPED:
            config = KubeletConfig(manifest, release)
            placement = Placement(merged_settings([config], release, NO_POOL), "")
            report.extend(check_alone(config, placement, is_partial=is_partial(manifest)))
        elif manifest.type == PLAIN:
            report.extend(check_plain(manifest, release, nodes))
        elif (manifest.group, manifest.kind) == PROFILE:
            report.extend(check_profile(manifest, release, layout.nodes if layout else nodes))
        elif (manifest.group, manifest.kind) in CARRIERS:
            report.extend(check_carrier(manifest, release))
        else:
            report.extend(check_look_alike(manifest))
            continue
        if release > NEWEST:
            reason = f"What changed after Kubernetes {NEWEST}, the newest that the rules know."
            report.not_checked.append(manifest.not_checked("newer-release", reason))
    return report

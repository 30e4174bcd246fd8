"""This is the checker's entry point: it lays manifests out on their pools, and checks each."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from collectors.formats.releases import Minor
from collectors.kubelet.checker.admission import admit
from collectors.kubelet.checker.configs import check_config, check_plain
from collectors.kubelet.checker.look_alikes import PLAIN, WRAPPED, check_look_alike
from collectors.kubelet.config.fields import NEWEST
from collectors.kubelet.config.gates import gates_set_by
from collectors.kubelet.config.openshift import KubeletConfig
from collectors.kubelet.pools.layout import Layout
from collectors.kubelet.pools.node import Node, parse_node
from collectors.kubelet.pools.pool import BUILT_IN, Pool, parse_pool, stock_labels
from collectors.manifests.manifest import Manifest
from collectors.manifests.report import Report
from collectors.objects.kinds import MACHINE_CONFIGURATION, OPENSHIFT_CONFIG

POOL = f"{MACHINE_CONFIGURATION}/v1", "MachineConfigPool"
NODE = "v1", "Node"
FEATURE_GATE = f"{OPENSHIFT_CONFIG}/v1", "FeatureGate"


def check_kubelets(manifests: Sequence[Manifest], release: Minor | None) -> Report:
    """Check the configs among these manifests, against any pools and nodes among them."""
    release = release or NEWEST
    layouts = [layout_of(cluster, release) for cluster in _by_cluster(manifests)]
    return check_manifests(manifests, layouts, release)


def check_manifests(
    manifests: Sequence[Manifest], layouts: Sequence[Layout], release: Minor
) -> Report:
    """Report on these manifests alone, although the layouts may hold other configs too."""
    report = Report()
    placed = {config.manifest: (config, layout) for layout in layouts for config in layout.configs}
    nodes = _nodes_among(manifests) if any(one.type == PLAIN for one in manifests) else []
    for manifest in manifests:
        if manifest in placed:
            report.extend(check_config(*placed[manifest]))
        elif manifest.type == PLAIN:
            report.extend(check_plain(manifest, release, nodes))
        else:
            report.extend(check_look_alike(manifest))
            continue
        if release > NEWEST:
            reason = f"What changed after Kubernetes {NEWEST}, the newest that the rules know."
            report.not_checked.append(manifest.not_checked("newer-release", reason))
    return report


def layout_of(
    manifests: Sequence[Manifest], release: Minor, *, has_all_pools: bool = False
) -> Layout:
    """Lay out one cluster. A built-in pool among the manifests implies that all pools are there."""
    configs = [KubeletConfig(one, release) for one in manifests if one.type == WRAPPED]
    given = {one.name: parse_pool(one.body) for one in manifests if one.type == POOL}
    absent = [] if has_all_pools else [name for name in BUILT_IN if name not in given]
    pools = [*given.values(), *(Pool(name, stock_labels(name), is_assumed=True) for name in absent)]
    has_all_pools = len(absent) < len(BUILT_IN)
    if not has_all_pools:
        pools += _stand_ins(configs, pools)
    for gate in (one for one in manifests if one.type == FEATURE_GATE and one.name == "cluster"):
        pools = [replace(pool, feature_gates=gates_set_by(gate.body, release)) for pool in pools]
    admissions = {config: admit(config, pools) for config in configs}
    return Layout(release, admissions, pools, _nodes_among(manifests), has_all_pools)


def _by_cluster(manifests: Sequence[Manifest]) -> list[Sequence[Manifest]]:
    """Without a built-in pool to tie them together, each folder may be another cluster's."""
    machines = [one for one in manifests if one.type in (POOL, NODE, FEATURE_GATE)]
    if any(one.type == POOL and one.name in BUILT_IN for one in machines):
        return [manifests]
    folders = defaultdict(list)
    for config in (one for one in manifests if one.type == WRAPPED):
        folders[PurePath(config.file).parent].append(config)
    return [[*configs, *machines] for configs in folders.values()]


def _nodes_among(manifests: Sequence[Manifest]) -> list[Node]:
    return [parse_node(one.body) for one in manifests if one.type == NODE]


def _stand_ins(configs: Sequence[KubeletConfig], pools: Sequence[Pool]) -> list[Pool]:
    """Assume a pool for each selector that picks none, since configs that share it collide."""
    stand_ins = {}
    for selector in (config.selector for config in configs):
        if not any(selector.matches(pool.labels) for pool in pools):
            wanted = [one for one in selector.requirements if one.operator in ("In", "Exists")]
            labels = {one.key: next(iter(one.values), "") for one in wanted}
            stand_ins[selector] = Pool(f"the pool with {selector}", labels, is_assumed=True)
    return list(stand_ins.values())

"""This groups manifests by the cluster that they may be for, and places configs on its pools."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from collectors.formats.decoding import dig
from collectors.formats.labels import Selector
from collectors.formats.releases import Minor
from collectors.kubelet.checker.admission import admit
from collectors.kubelet.checker.look_alikes import WRAPPED
from collectors.kubelet.config.gates import gates_set_by
from collectors.kubelet.config.openshift import SELECTOR, KubeletConfig
from collectors.kubelet.pools.layout import Layout
from collectors.kubelet.pools.node import Node, parse_node
from collectors.kubelet.pools.pool import BUILT_IN, Pool, parse_pool, stock_labels
from collectors.manifests.manifest import Manifest
from collectors.objects.kinds import MACHINE_CONFIGURATION, OPENSHIFT_CONFIG

POOL = f"{MACHINE_CONFIGURATION}/v1", "MachineConfigPool"
NODE = "v1", "Node"
FEATURE_GATE = f"{OPENSHIFT_CONFIG}/v1", "FeatureGate"
MACHINES = POOL, NODE, FEATURE_GATE


def is_partial(config: Manifest) -> bool:
    """A config that may be partial counts as whole if it has a selector, as it can stand alone."""
    context = config.context
    return context.has_gaps or (context.may_be_partial and dig(config.body, *SELECTOR) is None)


def selects_own_pools(manifest: Manifest) -> bool:
    """Say whether this is a whole KubeletConfig, whose own selector puts it on pools."""
    is_config = manifest.type == WRAPPED
    return is_config and not (manifest.context.is_in_config_map or is_partial(manifest))


def layout_of(
    manifests: Sequence[Manifest], release: Minor, *, has_all_pools: bool = False
) -> Layout:
    """Place one cluster's configs on its pools. A live master or worker pool means all are here."""
    configs = [KubeletConfig(one, release) for one in manifests if selects_own_pools(one)]
    given = {one.name: _pool(one) for one in manifests if one.type == POOL}
    absent = [] if has_all_pools else [name for name in BUILT_IN if name not in given]
    pools = [*given.values(), *(Pool(name, stock_labels(name), is_assumed=True) for name in absent)]
    has_all_pools = has_all_pools or any(map(_is_live_built_in_pool, manifests))
    if not has_all_pools:
        pools += _assumed_pools(configs, pools)
    for gate in (one for one in manifests if one.type == FEATURE_GATE and one.name == "cluster"):
        pools = [replace(pool, feature_gates=gates_set_by(gate.body, release)) for pool in pools]
    admissions = {config: admit(config, pools) for config in configs}
    return Layout(release, admissions, pools, nodes_among(manifests), has_all_pools)


def by_cluster(manifests: Sequence[Manifest]) -> list[Sequence[Manifest]]:
    """Group the manifests by folder and wrapper, unless a live pool shows they are one cluster."""
    if any(map(_is_live_built_in_pool, manifests)):
        return [manifests]
    groups = defaultdict(list)
    for one in manifests:
        if one.type in MACHINES or selects_own_pools(one):
            groups[PurePath(one.file).parent, one.context.destination].append(one)
    if not groups:
        return []
    # A cluster's pools may be kept in another folder than its configs.
    shared = {(one.type, one.name): one for one in manifests if one.type in MACHINES}.values()
    labels = {one: _pool(one).labels for one in shared if one.type == POOL}
    others = [one for one in shared if one.type != POOL]
    has_nodes = any(one.type == NODE for one in others)
    clusters: list[Sequence[Manifest]] = []
    for group in groups.values():
        if selectors := {
            Selector.of(dig(it.body, *SELECTOR)) for it in group if it.type == WRAPPED
        }:
            # Every pool may take some of the nodes. With no nodes, only a selected one matters.
            pools = [
                pool
                for pool in labels
                if has_nodes or any(it.matches(labels[pool]) for it in selectors)
            ]
            own = {(one.type, one.name) for one in group}
            borrowed = [one for one in (*pools, *others) if (one.type, one.name) not in own]
            clusters.append([*borrowed, *group])
    return clusters


def nodes_among(manifests: Sequence[Manifest]) -> list[Node]:
    return [parse_node(one.body) for one in manifests if one.type == NODE]


def _pool(manifest: Manifest) -> Pool:
    """A status inside a wrapper is one that a policy waits for, and not one that was read."""
    return parse_pool(
        manifest.body | {"status": None} if manifest.context.within else manifest.body
    )


def _is_live_built_in_pool(manifest: Manifest) -> bool:
    if manifest.type != POOL or manifest.name not in BUILT_IN or manifest.context.within:
        return False
    signs = ("metadata", "uid"), ("metadata", "resourceVersion"), ("status",)
    return any(dig(manifest.body, *path) for path in signs)


def _assumed_pools(configs: Sequence[KubeletConfig], pools: Sequence[Pool]) -> list[Pool]:
    """Assume a pool for each selector that picks none, since configs that share it collide."""
    assumed = {}
    for selector in (config.selector for config in configs):
        if not any(selector.matches(pool.labels) for pool in pools):
            wanted = [one for one in selector.requirements if one.operator in ("In", "Exists")]
            labels = {one.key: next(iter(one.values), "") for one in wanted}
            assumed[selector] = Pool(f"the pool with {selector}", labels, is_assumed=True)
    return list(assumed.values())

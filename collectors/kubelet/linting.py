"""The checker's way in for manifests: sorts them by kind, and sets the scene for the configs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any

from collectors.formats.decoding import dig
from collectors.formats.releases import Minor
from collectors.kubelet.checking import check_config, check_plain
from collectors.kubelet.config.fields import NEWEST
from collectors.kubelet.config.openshift import GROUP, INSIDE, KubeletConfig
from collectors.kubelet.machines import BUILT_IN, Node, Pool, parse_node, parse_pool, stock_labels
from collectors.kubelet.scene import Scene
from collectors.kubelet.wording import closest, shown
from collectors.manifests.manifest import Manifest
from collectors.manifests.report import Effect, ManifestFinding, Report

WRAPPED = f"{GROUP}/v1", "KubeletConfig"
PLAIN = "kubelet.config.k8s.io/v1beta1", "KubeletConfiguration"
POOL = f"{GROUP}/v1", "MachineConfigPool"
NODE = "v1", "Node"


def check_kubelets(manifests: Sequence[Manifest], release: Minor | None) -> Report:
    """Judge the configs among these manifests, against any pools and nodes among them."""
    release = release or NEWEST
    scenes = [scene_of(cluster, release) for cluster in _by_cluster(manifests)]
    return check_in(scenes, manifests, release)


def check_in(scenes: Sequence[Scene], manifests: Sequence[Manifest], release: Minor) -> Report:
    """The findings on these manifests alone. The scenes may hold other configs too."""
    report = Report()
    placed = {config.manifest: (config, scene) for scene in scenes for config in scene.configs}
    nodes = _nodes_among(manifests) if any(_type(one) == PLAIN for one in manifests) else []
    for manifest in manifests:
        if manifest in placed:
            report.extend(check_config(*placed[manifest]))
        elif _type(manifest) == PLAIN:
            report.extend(check_plain(manifest, release, nodes))
        else:
            report.findings += _look_alike(manifest)
            if _embeds_config(manifest.body):
                reason = f"A KubeletConfig inside this {manifest.kind}: check it on its own."
                report.not_checked.append(manifest.not_checked("embedded-config", reason))
            continue
        if release > NEWEST:
            reason = f"What changed after Kubernetes {NEWEST}, the newest that the rules know."
            report.not_checked.append(manifest.not_checked("newer-release", reason))
    return report


def scene_of(manifests: Sequence[Manifest], release: Minor, *, all_pools: bool = False) -> Scene:
    """`all_pools` says that there are no others. A built-in pool among them implies as much."""
    configs = [KubeletConfig(one, release) for one in manifests if _type(one) == WRAPPED]
    given = {one.name: parse_pool(one.body) for one in manifests if _type(one) == POOL}
    absent = [] if all_pools else [name for name in BUILT_IN if name not in given]
    pools = [*given.values(), *(Pool(name, stock_labels(name), assumed=True) for name in absent)]
    complete = len(absent) < len(BUILT_IN)
    if not complete:
        pools += _stand_ins(configs, pools)
    return Scene(release, configs, pools, _nodes_among(manifests), complete)


def _by_cluster(manifests: Sequence[Manifest]) -> list[Sequence[Manifest]]:
    """With no built-in pool to tie them, each folder's configs may be another cluster's."""
    machines = [one for one in manifests if _type(one) in (POOL, NODE)]
    if any(_type(one) == POOL and one.name in BUILT_IN for one in machines):
        return [manifests]
    folders = defaultdict(list)
    for config in (one for one in manifests if _type(one) == WRAPPED):
        folders[PurePath(config.file).parent].append(config)
    return [[*configs, *machines] for configs in folders.values()]


def _nodes_among(manifests: Sequence[Manifest]) -> list[Node]:
    return [parse_node(one.body) for one in manifests if _type(one) == NODE]


def _type(manifest: Manifest) -> tuple[str, str]:
    return manifest.api_version, manifest.kind


def _stand_ins(configs: Sequence[KubeletConfig], pools: Sequence[Pool]) -> list[Pool]:
    """A pool for each selector that picks none in sight: configs that share it still collide."""
    stand_ins = {}
    for selector in (config.selector for config in configs):
        if not any(selector.matches(pool.labels) for pool in pools):
            wanted = [one for one in selector.requirements if one.operator in ("In", "Exists")]
            labels = {one.key: next(iter(one.values), "") for one in wanted}
            stand_ins[selector] = Pool(f"the pool with {selector}", labels, assumed=True)
    return list(stand_ins.values())


def _look_alike(manifest: Manifest) -> Iterator[ManifestFinding]:
    """A config with a slip in its type would otherwise pass for something else, unchecked."""
    versions = {kind: api_version for api_version, kind in (WRAPPED, PLAIN)}
    groups = [version.partition("/")[0] for version in versions.values()]
    group = manifest.api_version.partition("/")[0]
    if group in groups:
        resembles = closest(manifest.kind, versions) or dig(manifest.body, *INSIDE)
    else:
        resembles = manifest.kind in versions
    found = f"{manifest.kind} in {shown(manifest.api_version)}"
    if resembles and closest(group, groups):
        api_version, kind = WRAPPED if "spec" in manifest.body else PLAIN
        path = ("apiVersion",) if manifest.kind == kind else ("kind",)
        fix = f"Write apiVersion: {api_version} and kind: {kind}."
        yield manifest.finding(path, "wrong-api", Effect.REFUSED, f"There is no {found}.", fix)
    elif resembles:
        message = f"{found} belongs to another API group, so it wasn't checked."
        fix = f"If you meant the kubelet's, write {versions[manifest.kind]}."
        yield manifest.finding(("apiVersion",), "other-api-group", Effect.IGNORED, message, fix)


def _embeds_config(value: Any) -> bool:
    """As a Policy or a Template does."""
    children = value.values() if isinstance(value, dict) else value
    return isinstance(value, dict | list) and any(
        (isinstance(child, dict) and child.get("kind") == WRAPPED[1] and "spec" in child)
        or _embeds_config(child)
        for child in children
    )

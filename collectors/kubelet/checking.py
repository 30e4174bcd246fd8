"""Every finding on a KubeletConfig among its pools, or on a plain KubeletConfiguration."""

from collections.abc import Iterator

from collectors.formats.releases import Minor
from collectors.kubelet.config.decoding import Dialect, decode
from collectors.kubelet.config.fields import KUBELET
from collectors.kubelet.config.openshift import INSIDE, SELECTOR, KubeletConfig, merged_settings
from collectors.kubelet.config.settings import plain_settings
from collectors.kubelet.judging import Judge
from collectors.kubelet.layering import MAX_SUFFIX, Layer
from collectors.kubelet.machines import Node
from collectors.kubelet.rules.capacity import Placement
from collectors.kubelet.scene import PoolView, Scene
from collectors.kubelet.wording import closest, listed
from collectors.manifests.manifest import Manifest, dotted
from collectors.manifests.report import Effect, ManifestFinding, Report


def check_plain(manifest: Manifest, release: Minor, nodes: list[Node]) -> Report:
    typed = decode(manifest.body, manifest, Dialect(KUBELET, (), Effect.BREAKS_NODE), release)
    settings = plain_settings(typed.values, release)
    judge = Judge(manifest, typed)
    report = judge.spelling()
    report.extend(judge.settings(settings, typed))
    report.extend(judge.placement(Placement(settings, "those given", nodes)))
    return report.distinct()


def check_config(config: KubeletConfig, scene: Scene) -> Report:
    judge = Judge(config.manifest, config.outer.joined(config.inner))
    report = Report()
    report.extend(scene.admission[config])
    selected = [view for view in scene.views if config.selector.matches(view.pool.labels)]
    for placement in _placements(config, scene):
        report.extend(judge.settings(placement.settings, config.inner))
        report.extend(judge.placement(placement))
    for view in selected:
        report.findings += _standing(config, view, scene)
    selector_is_valid = not any(
        found.effect is Effect.REFUSED and found.field.startswith(dotted(SELECTOR))
        for found in scene.admission[config].findings
    )
    if selector_is_valid and not scene.complete and all(view.pool.assumed for view in selected):
        reason = "Which pools it selects, and what else is on them: no pools are at hand."
        report.not_checked.append(config.manifest.not_checked("no-pool", reason))
    elif selector_is_valid and not selected:
        report.findings = [found for found in report.findings if found.rule != "operator-refused"]
        report.findings.append(_no_pool(config, scene))
    return report.distinct()


def _placements(config: KubeletConfig, scene: Scene) -> list[Placement]:
    """The config on each pool that it selects or rules by inheritance, as if it won there.

    A hidden or refused config is judged too: it takes over once what is in its way has gone.
    """
    placements = []
    for view in scene.views:
        stacked = [layer.config for layer in view.layers]
        if config.selector.matches(view.pool.labels) or stacked[-1:] == [config]:
            below = stacked[: stacked.index(config)] if config in stacked else stacked
            settings = merged_settings([*below, config], scene.release, view.pool.name)
            placements.append(Placement(settings, view.pool.name, view.nodes, view.machines))
    return placements or [Placement(merged_settings([config], scene.release, ""), "")]


def _standing(config: KubeletConfig, view: PoolView, scene: Scene) -> Iterator[ManifestFinding]:
    pool, finding = view.pool.name, config.manifest.finding
    if config in view.refused and not scene.is_refused(config):
        message = f"The configs on {pool} have used up its suffixes, which end at {MAX_SUFFIX}."
        fix = "Edit the pool's last config instead, or delete the newest ones."
        yield finding(SELECTOR, "too-many-configs", Effect.REFUSED, message, fix)
    lost = [loss.field for loss in view.losses if loss.config == config.name]
    if lost and view.winner and any(layer.config is config for layer in view.layers):
        winner = view.winner.config.name
        message = (
            f"On {pool}, {winner} comes later and replaces this config whole. "
            f"Lost: {listed(lost, 'and')}."
        )
        path = INSIDE if config.inner.values else ("spec",)
        yield finding(path, "hidden-config", Effect.IGNORED, message, _rescue(view.winner, pool))


def _rescue(winner: Layer, pool: str) -> str:
    """Where lost settings must go: the winner may be generated, or be another pool's."""
    name, owner = winner.config.name, winner.config.manifest.owner
    fix = f"Move them into {owner}, which generates {name}." if owner else f"Move them into {name}."
    if winner.source != pool:
        fix += f" That changes {winner.source} too; from 4.15, a pool's own config wins."
    return fix


def _no_pool(config: KubeletConfig, scene: Scene) -> ManifestFinding:
    names = listed((pool.name for pool in scene.pools), "and") if scene.pools else "none"
    message = f"No pool has the labels {config.selector}. The pools are: {names}."
    labels = {f"{key}={value}" for pool in scene.pools for key, value in pool.labels.items()}
    meant = closest(str(config.selector), sorted(labels))
    fix = "Select a pool's own label, not its nodes', or add this label to a pool."
    fix = f"Did you mean {meant}?" if meant else fix
    return config.manifest.finding(SELECTOR, "no-pool", Effect.REFUSED, message, fix)

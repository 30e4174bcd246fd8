"""This checks one KubeletConfig on its pools, or one plain KubeletConfiguration."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from collectors.formats.releases import Minor
from collectors.kubelet.checker.admission import NO_POOL, runner_for
from collectors.kubelet.checker.rule_runner import RuleRunner
from collectors.kubelet.config.decoding import Dialect, decode
from collectors.kubelet.config.fields import KUBELET
from collectors.kubelet.config.openshift import INSIDE, SELECTOR, KubeletConfig
from collectors.kubelet.config.settings import plain_settings
from collectors.kubelet.pools.layering import MAX_SUFFIX, Layer
from collectors.kubelet.pools.layout import Layout
from collectors.kubelet.pools.merging import merged_settings
from collectors.kubelet.pools.node import Node
from collectors.kubelet.pools.pool_state import PoolState
from collectors.kubelet.rules import operator, selector
from collectors.kubelet.rules.capacity import Placement
from collectors.kubelet.syntax.formatting import listed
from collectors.kubelet.syntax.suggestions import closest
from collectors.manifests.manifest import Manifest
from collectors.manifests.report import Effect, ManifestFinding, Report


def check_plain(
    manifest: Manifest, release: Minor, nodes: list[Node], set_elsewhere: Collection[str] = ()
) -> Report:
    typed = decode(manifest.body, manifest, Dialect(KUBELET, (), Effect.BREAKS_NODE), release)
    settings = plain_settings(typed.values, release)
    runner = RuleRunner(manifest, typed, set_elsewhere)
    report = runner.check_decoding()
    report.extend(runner.check_settings(settings, typed))
    report.extend(runner.check_capacity(Placement(settings, "those given", nodes)))
    return report.distinct()


def check_alone(config: KubeletConfig, placement: Placement, *, is_partial: bool) -> Report:
    """Check a config that has no selector of its own to place it on a pool."""
    runner = replace(runner_for(config), set_elsewhere=KUBELET if is_partial else ())
    report = runner.check_decoding()
    report.extend(runner.apply(operator.RULES, config))
    report.extend(runner.apply(operator.POOL_RULES, operator.ConfigOnPool(config, NO_POOL)))
    report.extend(runner.check_settings(placement.settings, config.inner))
    report.extend(runner.check_capacity(placement))
    if is_partial:
        reason = "The rest of this config, which is on the cluster or in an overlay."
        report.not_checked.append(config.manifest.not_checked("partial-object", reason))
    return _without_redundant(report).distinct()


def check_config(config: KubeletConfig, layout: Layout) -> Report:
    runner, report = runner_for(config), Report()
    report.extend(layout.admissions[config].report)
    refused_fields = {found.field for found in report.findings if found.effect is Effect.REFUSED}
    for placement in _placements(config, layout):
        report.extend(runner.check_settings(placement.settings, config.inner))
        report.extend(runner.check_capacity(placement))
    report = _without_redundant(report)
    selected = [state for state in layout.states if config.selector.matches(state.pool.labels)]
    for state in selected:
        report.findings += _clashes_on_pool(config, state, layout)
    if any(field.startswith(config.manifest.field_name(SELECTOR)) for field in refused_fields):
        return report.distinct()
    if not layout.has_all_pools and all(state.pool.is_assumed for state in selected):
        reason = "Which pools it selects, and what else is on them: no pools are at hand."
        if any(not pool.is_assumed for pool in layout.pools):
            reason = "Which pools it selects: none of those at hand, but there may be others."
        report.not_checked.append(config.manifest.not_checked("no-pool", reason))
        report.extend(runner.apply(selector.WITHOUT_POOLS, config))
    elif not selected:
        report.findings = [found for found in report.findings if found.rule != "operator-refused"]
        report.findings.append(_no_pool(config, layout))
    return report.distinct()


def _without_redundant(report: Report) -> Report:
    """Drop the warning that a zero is ignored if that zero gets the whole config refused."""
    refused = {found.field for found in report.findings if found.effect is Effect.REFUSED}
    kept = [it for it in report.findings if it.rule != "zero-ignored" or it.field not in refused]
    return Report(kept, report.not_checked)


def _placements(config: KubeletConfig, layout: Layout) -> list[Placement]:
    """Place the config on each pool that it selects or wins by inheritance, as if it won there.

    A hidden or refused config is checked too: it takes over once what is in its way has gone.
    """
    placements = []
    for state in layout.states:
        stacked = [layer.config for layer in state.layers]
        if config.selector.matches(state.pool.labels) or stacked[-1:] == [config]:
            below = stacked[: stacked.index(config)] if config in stacked else stacked
            settings = merged_settings([*below, config], layout.release, state.pool)
            placements.append(Placement(settings, state.pool.name, state.nodes, state.machines))
    return placements or [Placement(merged_settings([config], layout.release, NO_POOL), "")]


def _clashes_on_pool(
    config: KubeletConfig, state: PoolState, layout: Layout
) -> Iterator[ManifestFinding]:
    """Report a config that the pool's other configs leave no room for, or replace."""
    pool, finding = state.pool.name, config.manifest.finding
    if config in state.refused and not layout.admissions[config].is_refused:
        message = f"The configs on {pool} have used up its suffixes, which end at {MAX_SUFFIX}."
        fix = "Edit the pool's last config instead, or delete the newest ones."
        yield finding(SELECTOR, "too-many-configs", Effect.REFUSED, message, fix)
    lost = [loss.field for loss in state.losses if loss.config == config.name]
    if lost and state.winner and any(layer.config is config for layer in state.layers):
        message = (
            f"On {pool}, {state.winner.config.name} comes later and replaces this config whole. "
            f"Lost: {listed(lost, 'and')}."
        )
        path = INSIDE if config.inner.values else ("spec",)
        yield finding(
            path, "hidden-config", Effect.IGNORED, message, _where_to_move(state.winner, pool)
        )


def _where_to_move(winner: Layer, pool: str) -> str:
    """Say where lost settings must go. The winner may be generated, or be another pool's."""
    name, owner = winner.config.name, winner.config.manifest.owner
    fix = f"Move them into {owner}, which generates {name}." if owner else f"Move them into {name}."
    if winner.source != pool:
        fix += f" That changes {winner.source} too; from 4.15, a pool's own config wins."
    return fix


def _no_pool(config: KubeletConfig, layout: Layout) -> ManifestFinding:
    names = listed((pool.name for pool in layout.pools), "and") if layout.pools else "none"
    message = f"No pool has the labels {config.selector}. The pools are: {names}."
    labels = {f"{key}={value}" for pool in layout.pools for key, value in pool.labels.items()}
    meant = _label_meant(str(config.selector), sorted(labels))
    fix = "Select a pool's own label, not its nodes', or add this label to a pool."
    fix = f"Did you mean {meant}?" if meant else fix
    fix = next((fault.fix for fault in selector.impossible_selector(config)), fix)
    return config.manifest.finding(SELECTOR, "no-pool", Effect.REFUSED, message, fix)


def _label_meant(typed: str, labels: list[str]) -> str | None:
    """Pools' labels share a long prefix, so the names after it have to be alike too."""
    name = typed.rpartition("/")[2]
    return closest(typed, [it for it in labels if closest(name, [it.rpartition("/")[2]])])

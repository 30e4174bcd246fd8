"""This works out whether the API server and the operator would take a KubeletConfig."""

from collections.abc import Sequence

from collectors.kubelet.checker.rule_runner import RuleRunner
from collectors.kubelet.config.openshift import SELECTOR, KubeletConfig
from collectors.kubelet.pools.layout import Admission
from collectors.kubelet.pools.pool import Pool
from collectors.kubelet.rules import api_server, operator, selector
from collectors.manifests.report import Effect, ManifestFinding, Report

# A config that selects no pool is checked as if it were on a pool of workers.
NO_POOL = Pool("", {}, is_assumed=True)


def runner_for(config: KubeletConfig) -> RuleRunner:
    return RuleRunner(config.manifest, config.outer.joined(config.inner))


def admit(config: KubeletConfig, pools: Sequence[Pool]) -> Admission:
    runner = runner_for(config)
    report, by_server = runner.check_decoding(), runner.apply(api_server.RULES, config)
    is_stored = not (by_server.findings or Report(config.outer.findings).has(Effect.REFUSED))
    report.extend(by_server)
    if not any(found.field == config.manifest.field_name(SELECTOR) for found in by_server.findings):
        report.extend(runner.apply(selector.RULES, config))
    report.extend(runner.apply(operator.RULES, config))
    for pool in [pool for pool in pools if config.selector.matches(pool.labels)] or [NO_POOL]:
        report.extend(runner.apply(operator.POOL_RULES, operator.ConfigOnPool(config, pool)))
    if config.reported_failure and not report.has(Effect.REFUSED):
        report.findings.append(_reported_refusal(config))
    return Admission(report, is_stored)


def _reported_refusal(config: KubeletConfig) -> ManifestFinding:
    message, fix = (
        f"The operator refused it: {config.reported_failure}",
        "Mend that, and apply it again.",
    )
    if config.manifest.was_typed("status"):
        fix += " If it is mended already, remove the old status from this manifest."
    return config.manifest.finding(("spec",), "operator-refused", Effect.REFUSED, message, fix)

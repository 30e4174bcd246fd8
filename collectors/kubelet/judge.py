"""The judge turns each cluster's report into its one-line answer and its problems."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from urllib.parse import urlencode

from collectors.clusters.models import Cluster, State
from collectors.clusters.trust import trust_in
from collectors.formats.formatting import counted
from collectors.kubelet.inventory import Inventory, load_inventories
from collectors.kubelet.sources import NODES, SOURCE
from collectors.kubelet.store import prepare_rows
from collectors.manifests.report import Effect, ManifestFinding, Report
from collectors.subjects.judgement import Judgement, Problem, Severity
from collectors.subjects.summary import Summary, Tone

SEVERITIES = Severity.ERROR, Severity.WARNING

# A title holds no value and no name, so that one fault is one row across the fleet.
_TITLES_BY_EFFECT = {
    Effect.BREAKS_NODE: "A KubeletConfig's {} stops the kubelet",
    Effect.REFUSED: "A KubeletConfig is refused for its {}",
    Effect.IGNORED: "A KubeletConfig's {} has no effect",
    Effect.RISKY: "A KubeletConfig's {} may not work as meant",
}
_TITLES_BY_RULE = {
    "hidden-config": "A KubeletConfig loses settings to a later one",
    "no-pool": "A KubeletConfig selects no pool",
    "operator-refused": "The machine-config operator refused a KubeletConfig",
    "too-many-configs": "A pool has no room for another KubeletConfig",
}
# Each key's rule needs the same evidence as its value's, and only that one reports "not checked".
_SAME_EVIDENCE = {"over-half": "over-capacity"}


def judge(clusters: Sequence[Cluster]) -> dict[int, Judgement]:
    return {inventory.cluster.pk: _judgement(inventory) for inventory in load_inventories(clusters)}


def _judgement(inventory: Inventory) -> Judgement:
    summary, report = _summary(inventory), inventory.report
    counts = {severity.value: report.count(severity) for severity in SEVERITIES}
    zero_means_none = summary.tone != Tone.NONE and not inventory.lacks_configs
    return Judgement(
        summary,
        list(_problems(inventory.cluster, report)),
        # Nodes matter only to a config. With no FeatureGate, the rules assume the default gates.
        sources=[SOURCE.name, NODES.name] if inventory.layout.configs else [SOURCE.name],
        figures={name: count for name, count in counts.items() if count or zero_means_none},
        can_close=partial(_was_checked, report),
        store=prepare_rows(inventory),
    )


def _summary(inventory: Inventory) -> Summary:
    name, configs = inventory.cluster.name, len(inventory.layout.configs)
    errors, warnings = map(inventory.report.count, SEVERITIES)
    url, lacking = f"/kubelet/?cluster={name}", _what_is_lacking(inventory)
    if not configs and not _may_be_openshift(inventory):
        return Summary(Tone.NONE, "Not OpenShift")
    if errors:
        detail = lacking or (counted(warnings, "warning") if warnings else "")
        return Summary(Tone.BAD, counted(errors, "error"), url, detail, weight=errors)
    if warnings:
        return Summary(Tone.WARN, counted(warnings, "warning"), url, lacking, weight=warnings)
    if lacking:
        doubt = trust_in(inventory.cluster, [SOURCE.name]).brief
        return Summary(Tone.UNKNOWN, "Unknown", url, doubt or lacking)
    if not configs:
        return Summary(Tone.OK, "No configs", f"/kubelet/pools/?cluster={name}")
    return Summary(Tone.OK, "No findings", url, counted(configs, "config"))


def _may_be_openshift(inventory: Inventory) -> bool:
    cluster = inventory.cluster
    if not cluster.is_snapshot and (source := cluster.statuses.get(SOURCE.name)):
        return source.state != State.NOT_INSTALLED
    return bool(inventory.pools or cluster.openshift_version or not cluster.kubernetes_version)


def _what_is_lacking(inventory: Inventory) -> str:
    if inventory.lacks_configs:
        is_snapshot = inventory.cluster.is_snapshot
        return "Configs aren't in its files" if is_snapshot else "Configs weren't read"
    skipped = len(inventory.report.not_checked)
    return f"{counted(skipped, 'check')} not made" if skipped else ""


def _problems(cluster: Cluster, report: Report) -> Iterator[Problem]:
    # One rule may find several faults in one field, as on two pools. They are numbered.
    seen: Counter[tuple[str, str, str]] = Counter()
    for finding in sorted(report.findings):
        seen[place := (finding.object, finding.rule, finding.field)] += 1
        query = {"cluster": cluster.name, "config": finding.object, "rule": finding.rule}
        yield Problem(
            *(finding.rule, "KubeletConfig", "", finding.object),
            severity=finding.severity,
            title=_title(finding),
            message=finding.message,
            fix=finding.advice,
            url=f"/kubelet/?{urlencode(query)}",
            key=f"{finding.field} {seen[place]}",
        )


def _title(finding: ManifestFinding) -> str:
    field = re.sub(r"^spec\.(kubeletConfig\.)?|\[\d+\]", "", finding.field)[:100]
    return _TITLES_BY_RULE.get(finding.rule) or _TITLES_BY_EFFECT[finding.effect].format(field)


def _was_checked(report: Report, problem: Problem) -> bool:
    """A finding stays open if it is gone only because its check could not be made this time."""
    rules = problem.check, _SAME_EVIDENCE.get(problem.check)
    return not any(it.object == problem.name and it.rule in rules for it in report.not_checked)

from collections.abc import Sequence

from collectors.clusters.models import Cluster, State
from collectors.kubelet.assessing import Assessment, assess
from collectors.subjects.judgement import Judgement, Severity
from collectors.subjects.summary import Summary, Tone


def judge(clusters: Sequence[Cluster]) -> dict[int, Judgement]:
    return {pk: Judgement(summary) for pk, summary in _summaries(clusters).items()}


def _summaries(clusters: Sequence[Cluster]) -> dict[int, Summary]:
    return {cluster.pk: _summary(cluster, it) for cluster, it in assess(clusters).items()}


def _summary(cluster: Cluster, assessment: Assessment) -> Summary:
    url, report = f"/kubelet/?cluster={cluster.name}", assessment.report
    errors, warnings = report.count(Severity.ERROR), report.count(Severity.WARNING)
    configs = len(assessment.scene.configs)
    if not configs and not _has_operator(cluster, assessment):
        return Summary(Tone.NONE, "Not OpenShift")
    doubt = _doubt(cluster, assessment)
    if errors:
        detail = doubt or (_count(warnings, "warning") if warnings else "")
        return Summary(Tone.BAD, _count(errors, "error"), url, detail, weight=errors)
    if warnings:
        return Summary(Tone.WARN, _count(warnings, "warning"), url, doubt, weight=warnings)
    if doubt:
        return Summary(Tone.UNKNOWN, "Unknown", url, doubt)
    if not configs:
        return Summary(Tone.OK, "No configs", f"/kubelet/pools/?cluster={cluster.name}")
    return Summary(Tone.OK, "No findings", url, _count(configs, "config"))


def _has_operator(cluster: Cluster, assessment: Assessment) -> bool:
    """Whether it has a machine-config operator, or may have."""
    if source := cluster.statuses.get("kubeletconfigs"):
        return source.state != State.NOT_INSTALLED
    return bool(assessment.pools or cluster.openshift_version or not cluster.kubernetes_version)


def _doubt(cluster: Cluster, assessment: Assessment) -> str:
    source, skipped = cluster.statuses.get("kubeletconfigs"), len(assessment.report.not_checked)
    if source and source.state != State.OK:
        return str(source.state.label)
    if cluster.paused:
        return "Paused"
    if assessment.lacks_configs:
        return "Configs aren't in its files"
    return f"{_count(skipped, 'check')} not made" if skipped else ""


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"

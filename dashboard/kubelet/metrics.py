"""The metrics about kubelet findings."""

from collections.abc import Iterator

from prometheus_client.metrics_core import Metric

from collectors.clusters.models import Cluster, State
from collectors.kubelet.assessing import assess
from collectors.subjects.judgement import Severity
from dashboard.web.metrics import Answers, gauge


def series(answers: Answers) -> Iterator[Metric]:
    clusters = [cluster for cluster, _ in answers]
    findings = gauge("kubelet_findings", "Findings in KubeletConfigs.", "cluster", "severity")
    for cluster, assessment in assess(clusters).items():
        for severity in (Severity.ERROR, Severity.WARNING):
            if (count := assessment.report.count(severity)) or _is_read(cluster, "kubeletconfigs"):
                findings.add_metric([cluster.name, severity.value], count)
    yield findings


def _is_read(cluster: Cluster, *names: str) -> bool:
    """Whether the cluster has any of these sources, and all that it has are up to date."""
    states = {source.state for source in cluster.statuses.values() if source.name in names}
    return states - {State.NOT_INSTALLED} == {State.OK}

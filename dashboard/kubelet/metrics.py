"""This gives the number of kubelet findings in each cluster, from its stored answer."""

from collections.abc import Iterator

from prometheus_client.metrics_core import Metric

from collectors.kubelet.judge import SEVERITIES
from dashboard.web.metrics import Answers, gauge


def series(answers: Answers) -> Iterator[Metric]:
    findings = gauge("kubelet_findings", "Findings in KubeletConfigs.", "cluster", "severity")
    for cluster, answer in answers:
        for severity in SEVERITIES:
            if (count := answer.count(severity)) is not None:
                findings.add_metric([cluster.name, severity.value], count)
    yield findings

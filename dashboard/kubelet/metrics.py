"""This gives the number of kubelet findings in each cluster, from its stored answer."""

from collections.abc import Iterator

from prometheus_client.metrics_core import Metric

from collectors.kubelet.judge import SEVERITIES
from dashboard.web.metrics import Answers, counts_by_severity


def series(answers: Answers) -> Iterator[Metric]:
    yield counts_by_severity("kubelet_findings", "Findings in KubeletConfigs.", answers, SEVERITIES)

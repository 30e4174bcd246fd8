"""Each subject makes its Prometheus gauges with this. An unknown value is left out, never 0."""

from collections.abc import Sequence

from prometheus_client.metrics_core import GaugeMetricFamily

from collectors.clusters.models import Cluster
from collectors.findings.answers import Answer

# A subject's `metrics.series` is given each live cluster, with its answer for that subject.
Answers = Sequence[tuple[Cluster, Answer]]


def gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"watchkeeper_{name}", meaning, labels=labels)


def counts_by_severity(
    name: str, meaning: str, answers: Answers, severities: Sequence[str]
) -> GaugeMetricFamily:
    findings = gauge(name, meaning, "cluster", "severity")
    for cluster, answer in answers:
        for severity in severities:
            if (count := answer.count(severity)) is not None:
                findings.add_metric([cluster.name, str(severity)], count)
    return findings

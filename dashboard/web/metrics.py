"""Each subject makes its Prometheus gauges with this. An unknown value is left out, never 0."""

from collections.abc import Sequence

from prometheus_client.metrics_core import GaugeMetricFamily

from collectors.clusters.models import Cluster
from collectors.findings.answers import Answer

# A subject's `metrics.series` is given each live cluster, with its answer for that subject.
Answers = Sequence[tuple[Cluster, Answer]]


def gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"watchkeeper_{name}", meaning, labels=labels)

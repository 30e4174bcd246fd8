"""Makes a metric. What isn't known gets no sample, so that a zero always means none."""

from prometheus_client.metrics_core import GaugeMetricFamily


def gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"watchkeeper_{name}", meaning, labels=labels)

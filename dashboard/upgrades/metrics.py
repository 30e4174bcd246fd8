"""This exports each cluster's stored checklist for its next minor release as metrics."""

from collections.abc import Iterator

from prometheus_client.metrics_core import Metric

from collectors.upgrades.obstacles import Result
from dashboard.removals.metrics import verdict_gauge
from dashboard.web.metrics import Answers, gauge


def series(answers: Answers) -> Iterator[Metric]:
    yield verdict_gauge("preflight", "the whole checklist", answers)
    meaning = "How many of the checklist's findings block the next minor release, or warn of it."
    findings = gauge("preflight_findings", meaning, "cluster", "result")
    for cluster, answer in answers:
        for result in (Result.BLOCK.value, Result.WARN.value):
            if (count := answer.count(result)) is not None:
                findings.add_metric([cluster.name, result], count)
    yield findings

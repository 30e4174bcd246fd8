"""This gives the number of health findings in each cluster, from its stored answer."""

from collections.abc import Iterator

from prometheus_client.metrics_core import Metric

from collectors.health.judge import SEVERITIES
from dashboard.web.metrics import Answers, counts_by_severity


def series(answers: Answers) -> Iterator[Metric]:
    meaning = "What is wrong now with a cluster's version, operators, pools and nodes."
    yield counts_by_severity("health_findings", meaning, answers, SEVERITIES)

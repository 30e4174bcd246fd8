"""This module exports each cluster's stored verdict on its next release as a metric."""

from collections.abc import Iterator

from prometheus_client.metrics_core import Metric

from collectors.removals.readiness.rules import Verdict
from collectors.subjects.summary import Tone
from dashboard.web.metrics import Answers, gauge

# The tone has trust applied, so a stored `ready` that is now in doubt comes out as `unknown`.
_VERDICTS = {Tone.BAD: Verdict.BLOCKED, Tone.OK: Verdict.READY}


def series(answers: Answers) -> Iterator[Metric]:
    yield verdict_gauge("readiness", "removed APIs", answers)


def verdict_gauge(name: str, judged_by: str, answers: Answers) -> Metric:
    meaning = f"1 for the verdict on the next minor release by {judged_by}, and 0 for the others."
    verdicts = gauge(name, meaning, "cluster", "verdict")
    for cluster, answer in answers:
        reached = _VERDICTS.get(answer.summary.tone, Verdict.UNKNOWN)
        for verdict in Verdict:
            verdicts.add_metric([cluster.name, verdict.value], verdict == reached)
    return verdicts

"""The metrics about readiness verdicts."""

from collections.abc import Iterator

from prometheus_client.metrics_core import Metric

from collectors.removals.readiness import verdict as readiness
from collectors.removals.readiness.rules import Verdict
from collectors.removals.store.evidence import evidence_of
from dashboard.web.metrics import Answers, gauge


def series(answers: Answers) -> Iterator[Metric]:
    clusters = [cluster for cluster, _ in answers]
    meaning = "1 for the verdict on the next minor release, and 0 for the others."
    verdicts = gauge("readiness", meaning, "cluster", "verdict")
    for cluster, evidence in zip(clusters, evidence_of(clusters), strict=True):
        reached = readiness.assess(evidence).verdict
        for verdict in Verdict:
            verdicts.add_metric([cluster.name, verdict.value], verdict == reached)
    yield verdicts

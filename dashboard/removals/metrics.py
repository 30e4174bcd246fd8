"""The metrics about readiness verdicts."""

from collections.abc import Iterator, Sequence

from prometheus_client.metrics_core import Metric

from collectors.clusters.models import Cluster
from collectors.removals.load_evidence import evidence_of
from collectors.removals.readiness import verdict as readiness
from collectors.removals.readiness.rules import Verdict
from dashboard.web.metrics import gauge


def series(clusters: Sequence[Cluster]) -> Iterator[Metric]:
    meaning = "1 for the verdict on the next minor release, and 0 for the others."
    verdicts = gauge("readiness", meaning, "cluster", "verdict")
    for cluster, evidence in zip(clusters, evidence_of(clusters), strict=True):
        reached = readiness.assess(evidence).verdict
        for verdict in Verdict:
            verdicts.add_metric([cluster.name, verdict.value], verdict == reached)
    yield verdicts

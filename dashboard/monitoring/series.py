"""The metrics. What isn't known has no sample, so that a zero always means none."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import timedelta

from prometheus_client.metrics_core import GaugeMetricFamily, Metric

from collectors.clusters.models import Cluster, Pulse, State
from collectors.manifests.findings import Severity
from collectors.policies.models import Episode
from collectors.removals.readiness import verdict as readiness
from collectors.removals.readiness.rules import Verdict
from dashboard.kubelet.assessing import assess
from dashboard.policies.queries import ongoing
from dashboard.policies.silence import SOURCES as POLICY_SOURCES
from dashboard.policies.window import Window
from dashboard.removals.evidence import evidence_of


def _gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"watchkeeper_{name}", meaning, labels=labels)


def _processes(_: Sequence[Cluster]) -> Iterator[Metric]:
    seen = _gauge("last_seen_timestamp_seconds", "When beat or a worker last ran.", "process")
    if pulse := Pulse.objects.first():
        seen.add_metric(["beat"], pulse.beat_at.timestamp())
        seen.add_metric(["worker"], pulse.worker_at.timestamp())
    yield seen


def _sources(clusters: Sequence[Cluster]) -> Iterator[Metric]:
    labels = "cluster", "source"
    paused = _gauge("cluster_paused", "Whether polling is paused.", "cluster")
    state = _gauge("source_state", "1, for the state that a source is in.", *labels, "state")
    read = _gauge("source_last_success_timestamp_seconds", "When it was last read.", *labels)
    taken = _gauge("source_poll_duration_seconds", "How long its last poll took.", *labels)
    for cluster in clusters:
        paused.add_metric([cluster.name], cluster.paused)
        for source in cluster.health.values():
            named = [cluster.name, source.name]
            state.add_metric([*named, source.state.value], 1)
            if source.last_success:
                read.add_metric(named, source.last_success.timestamp())
            if source.seconds_taken is not None:
                taken.add_metric(named, source.seconds_taken)
    yield from (paused, state, read, taken)


def _verdicts(clusters: Sequence[Cluster]) -> Iterator[Metric]:
    meaning = "1 for the verdict on the next minor release, and 0 for the others."
    verdicts = _gauge("readiness", meaning, "cluster", "verdict")
    for cluster, evidence in zip(clusters, evidence_of(clusters), strict=True):
        reached = readiness.assess(evidence).verdict
        for verdict in Verdict:
            verdicts.add_metric([cluster.name, verdict.value], verdict == reached)
    yield verdicts


def _episodes(clusters: Sequence[Cluster]) -> Iterator[Metric]:
    episodes = _gauge("policy_episodes", "Floods and flaps going on now.", "cluster", "kind")
    going_on = Episode.objects.filter(ongoing(Window(clusters, timedelta(hours=1))))
    counts = Counter(going_on.values_list("cluster", "kind"))
    for cluster in clusters:
        for kind in ("flood", "flap"):
            if (count := counts[cluster.pk, kind]) or _is_read(cluster, *POLICY_SOURCES.values()):
                episodes.add_metric([cluster.name, kind], count)
    yield episodes


def _kubelet(clusters: Sequence[Cluster]) -> Iterator[Metric]:
    findings = _gauge("kubelet_findings", "Findings in KubeletConfigs.", "cluster", "severity")
    for cluster, assessment in assess(clusters).items():
        for severity in (Severity.ERROR, Severity.WARNING):
            if (count := assessment.report.count(severity)) or _is_read(cluster, "kubeletconfigs"):
                findings.add_metric([cluster.name, severity.value], count)
    yield findings


def _is_read(cluster: Cluster, *names: str) -> bool:
    """Whether the cluster has any of these sources, and all that it has are up to date."""
    states = {source.state for source in cluster.health.values() if source.name in names}
    return states - {State.NOT_INSTALLED} == {State.OK}


SERIES: list[Callable[[Sequence[Cluster]], Iterable[Metric]]] = [
    _processes,
    _sources,
    _verdicts,
    _episodes,
    _kubelet,
]

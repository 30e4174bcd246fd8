"""These metrics give each source's state, its last success and how long its poll took."""

from collections.abc import Iterator

from prometheus_client.metrics_core import Metric

from dashboard.web.metrics import Answers, gauge


def series(answers: Answers) -> Iterator[Metric]:
    labels = "cluster", "source"
    paused = gauge("cluster_paused", "Whether polling is paused.", "cluster")
    state = gauge("source_state", "1, for the state that a source is in.", *labels, "state")
    read = gauge("source_last_success_timestamp_seconds", "When it was last read.", *labels)
    taken = gauge("source_poll_duration_seconds", "How long its last poll took.", *labels)
    for cluster, _ in answers:
        paused.add_metric([cluster.name], cluster.paused)
        for source in cluster.statuses.values():
            named = [cluster.name, source.name]
            state.add_metric([*named, source.state.value], 1)
            if source.last_success:
                read.add_metric(named, source.last_success.timestamp())
            if source.seconds_taken is not None:
                taken.add_metric(named, source.seconds_taken)
    yield from (paused, state, read, taken)

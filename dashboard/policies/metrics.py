"""The metrics about floods and flaps."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

from prometheus_client.metrics_core import Metric

from collectors.clusters.models import Cluster, State
from collectors.policies.blind_spots import SOURCES as POLICY_SOURCES
from collectors.policies.models import Episode
from collectors.policies.window import Window, ongoing
from dashboard.web.metrics import Answers, gauge


def series(answers: Answers) -> Iterator[Metric]:
    clusters = [cluster for cluster, _ in answers]
    episodes = gauge("policy_episodes", "Floods and flaps going on now.", "cluster", "kind")
    going_on = Episode.objects.filter(ongoing(Window(clusters, timedelta(hours=1))))
    counts = Counter(going_on.values_list("cluster", "kind"))
    for cluster in clusters:
        for kind in ("flood", "flap"):
            if (count := counts[cluster.pk, kind]) or _is_read(cluster, *POLICY_SOURCES.values()):
                episodes.add_metric([cluster.name, kind], count)
    yield episodes


def _is_read(cluster: Cluster, *names: str) -> bool:
    """Whether the cluster has any of these sources, and all that it has are up to date."""
    states = {source.state for source in cluster.statuses.values() if source.name in names}
    return states - {State.NOT_INSTALLED} == {State.OK}

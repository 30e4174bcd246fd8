"""This module gives the metrics about floods and flaps, from the stored assessments."""

from collections.abc import Iterator

from prometheus_client.metrics_core import Metric

from collectors.policies.episodes import FLAP, FLOOD
from dashboard.web.metrics import Answers, gauge


def series(answers: Answers) -> Iterator[Metric]:
    episodes = gauge("policy_episodes", "Floods and flaps going on now.", "cluster", "kind")
    for cluster, answer in answers:
        for kind in (FLOOD, FLAP):
            if (count := answer.count(kind)) is not None:
                episodes.add_metric([cluster.name, kind], count)
    yield episodes

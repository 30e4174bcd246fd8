"""This wraps the storing of API traffic, so that only a reading that matters is assessed."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.conf import settings

from collectors.api.polling import Poll
from collectors.clusters.models import Cluster
from collectors.removals.models import Callers, Deprecation, Fact, Watched
from collectors.removals.usage import TrafficSource


@contextmanager
def storing_traffic(poll: Poll, source: TrafficSource, **cursor: Any) -> Iterator[None]:
    """Open a commit, after which the cluster is assessed again only if its answer could differ."""
    with poll.commit(changes_data=not poll.is_routine, **cursor):
        before = poll.is_routine and _what_matters(poll.cluster, source)
        yield
        if before and before != _what_matters(poll.cluster, source):
            poll.note_change()


def _what_matters(cluster: Cluster, source: TrafficSource) -> list[object]:
    """A span that only grows matters when it has doubled, and when it becomes long enough."""
    spans = list(
        Watched.objects.filter(cluster=cluster, source=source).values_list("api", "start", "end")
    )
    watched = sum((end - start for api, start, end in spans if not api), timedelta())
    undated = Fact.objects.filter(cluster=cluster, name=Fact.Name.UNDATED)
    return [
        {(api, start) for api, start, _ in spans},
        (watched // timedelta(minutes=15)).bit_length(),
        watched >= settings.MIN_COVERAGE,
        set(Callers.objects.filter(cluster=cluster).values_list("api", "activities")),
        set(Deprecation.objects.filter(cluster=cluster).values_list("api", "removed_in")),
        list(undated.values_list("value")),
    ]

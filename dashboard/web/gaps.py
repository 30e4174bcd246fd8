"""This lists the times for which a source's data is missing, for charts and for the API."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from django.db.models import Q

from collectors.clusters.models import Cluster, Gap
from collectors.clusters.trust import trust_in
from collectors.storage.bulk import ids_in


class ListedGap(NamedTuple):
    """A gap that is still going on has no `end`, and its `pk` is 0."""

    cluster: str
    source: str
    start: datetime
    pk: int
    end: datetime | None
    reason: str


def gaps_in(
    clusters: Sequence[Cluster],
    sources: Collection[str],
    since: datetime | None,
    until: datetime | None,
) -> list[ListedGap]:
    """Return the gaps that touch the range, in order. The clusters come from `with_sources`."""
    recorded = Gap.objects.filter(
        Q(end__gte=since) if since else Q(),
        Q(start__lt=until) if until else Q(),
        cluster__in=ids_in([cluster.pk for cluster in clusters]),
        source__in=sources,
    )
    rows = recorded.values_list("cluster__name", *ListedGap._fields[1:])
    ongoing = (gap for cluster in clusters for gap in _ongoing(cluster, sources))
    begun = (gap for gap in ongoing if not until or gap.start < until)
    return sorted([*map(ListedGap._make, rows), *begun])


def _ongoing(cluster: Cluster, sources: Collection[str]) -> Iterator[ListedGap]:
    """Yield the time since the last poll of each source that is in doubt."""
    for source in () if cluster.is_snapshot else sources:
        if reason := trust_in(cluster, [source], whole_cluster=False).brief:
            status = cluster.statuses.get(source)
            start = (status and status.last_success) or cluster.created_at
            yield ListedGap(cluster.name, source, start, 0, None, reason)

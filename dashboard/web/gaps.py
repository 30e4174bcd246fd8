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


class Unseen(NamedTuple):
    """This is a time that a chart shades."""

    start: datetime
    end: datetime
    why: str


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


def joined_gaps(
    clusters: Sequence[Cluster], sources: Collection[str], since: datetime, until: datetime
) -> list[Unseen]:
    """Join the gaps that overlap, for a chart, as a fleet may have thousands at once."""
    runs: list[tuple[datetime, datetime, list[str]]] = []
    for gap in sorted(gaps_in(clusters, sources, since, until), key=lambda gap: gap.start):
        end, why = gap.end or until, f"{gap.cluster}: {gap.reason}"
        if runs and gap.start <= runs[-1][1]:
            runs[-1][2].append(why)
            runs[-1] = (runs[-1][0], max(end, runs[-1][1]), runs[-1][2])
        else:
            runs.append((gap.start, end, [why]))
    return [Unseen(start, end, first_of(reasons)) for start, end, reasons in runs]


def first_of(texts: list[str]) -> str:
    return texts[0] if len(texts) == 1 else f"{texts[0]} (and {len(texts) - 1:,} more)"


def _ongoing(cluster: Cluster, sources: Collection[str]) -> Iterator[ListedGap]:
    """Yield the time since the last poll of each source that is in doubt."""
    for source in () if cluster.is_snapshot else sources:
        if reason := trust_in(cluster, [source], whole_cluster=False).brief:
            status = cluster.statuses.get(source)
            start = (status and status.last_success) or cluster.created_at
            yield ListedGap(cluster.name, source, start, 0, None, reason)

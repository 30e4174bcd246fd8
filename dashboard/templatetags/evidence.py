"""These tags tell the reader where the data on a page is old, partial or missing."""

from collections.abc import Iterable, Sequence
from copy import copy
from typing import Any

from django import template
from django.db.models import Count, Q
from django.utils.http import urlencode

from collectors.clusters.models import Cluster, ClusterQuerySet
from collectors.clusters.trust import Trust, trust_in, with_sources
from collectors.findings.answers import answers_for, in_doubt

register = template.Library()

NAMED = 5  # A notice names this many clusters, and counts the rest.


@register.inclusion_tag("_evidence.html")
def evidence(clusters: Iterable[Cluster], *sources: str) -> dict[str, Any]:
    """Give the notices for a few clusters, whose data on this page comes from these sources."""
    # Copies are loaded, as the view may still need the statuses of other sources.
    clusters = with_sources(map(copy, clusters), *sources)
    trusts = [(cluster, trust_in(cluster, sources)) for cluster in clusters]
    doubted = [(cluster, trust) for cluster, trust in trusts if not trust.is_complete]
    snapshots = [cluster for cluster in clusters if cluster.is_snapshot]
    return _notices(doubted[:NAMED], len(doubted), snapshots[:NAMED], len(snapshots))


@register.inclusion_tag("_evidence.html")
def fleet_evidence(clusters: ClusterQuerySet, subject: str = "") -> dict[str, Any]:
    """Give the notices for a list of any size, from one subject's stored assessments, or all."""
    names = [subject] if subject else []
    is_doubted, is_snapshot = in_doubt(*names), Q(access=Cluster.Access.SNAPSHOT)
    counts = clusters.aggregate(
        doubted=Count("pk", filter=is_doubted), snapshots=Count("pk", filter=is_snapshot)
    )
    doubted = []
    if counts["doubted"]:
        named = with_sources(clusters.filter(is_doubted)[:NAMED])
        answers = answers_for(named, *names)
        doubted = [(it, Trust.of_all(a.trust for a in answers[it.pk].values())) for it in named]
    snapshots = list(clusters.filter(is_snapshot)[:NAMED]) if counts["snapshots"] else []
    notices = _notices(doubted, counts["doubted"], snapshots, counts["snapshots"])
    return {**notices, "all_doubted": f"/?{urlencode({'doubt': subject or 'any'})}"}


def _notices(
    doubted: Sequence[tuple[Cluster, Trust]],
    doubted_count: int,
    snapshots: Sequence[Cluster],
    snapshot_count: int,
) -> dict[str, Any]:
    return {
        "doubted": doubted,
        "doubted_count": doubted_count,
        "more_doubted": doubted_count - len(doubted),
        "is_short": sum(len(trust.distinct_doubts) for _, trust in doubted) < 3,
        "snapshots": sorted(snapshots, key=lambda it: (str(it.captured_at), it.name)),
        "more_snapshots": snapshot_count - len(snapshots),
    }

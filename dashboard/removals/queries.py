"""This assesses clusters as of now, for the pages, their downloads, the API and the command."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from django.http import HttpRequest

from collectors.clusters.models import Cluster
from collectors.clusters.trust import with_sources
from collectors.removals.readiness.evidence import HELM, SOURCES
from collectors.removals.readiness.verdict import Readiness, assess
from collectors.removals.store.evidence import evidence_of
from collectors.removals.target import Target
from collectors.storage.bulk import chunks, ids_in
from dashboard.web.pages import cluster_or_404

CLUSTERS_AT_ONCE = 200


class Assessed(NamedTuple):
    cluster: Cluster
    readiness: Readiness


def assessed(clusters: Iterable[Cluster], target: Target | None = None) -> list[Assessed]:
    loaded = with_sources(clusters, *SOURCES, HELM)
    pairs = zip(loaded, evidence_of(loaded), strict=True)
    return [Assessed(cluster, assess(evidence, target)) for cluster, evidence in pairs]


def assessed_in_order(ids: Sequence[int], target: Target | None) -> Iterator[Assessed]:
    """Assess the clusters with these ids a batch at a time, so that any number fits in memory."""
    for batch in chunks(ids, CLUSTERS_AT_ONCE):
        found = {it.pk: it for it in Cluster.objects.filter(pk__in=ids_in(batch))}
        yield from assessed((found[pk] for pk in batch if pk in found), target)


def assessed_or_404(request: HttpRequest, name: str, target: Target | None) -> Assessed:
    return assessed([cluster_or_404(request, name)], target)[0]

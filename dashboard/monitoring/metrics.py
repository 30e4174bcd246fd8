"""/metrics, read from the database at each scrape, so that every web process gives the same.

A label's value is a cluster's name, which is a slug, or a word of ours: never a cluster's text.
Snapshots are left out, as nothing about them can change or be mended.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.metrics_core import Metric

from collectors.clusters.models import Cluster
from dashboard.access.guards import api_login_required
from dashboard.clusters.queries import with_sources
from dashboard.monitoring.series import SERIES


@dataclass(frozen=True)
class Fleet:
    clusters: Sequence[Cluster]

    def collect(self) -> Iterable[Metric]:
        for families in SERIES:
            yield from families(self.clusters)


@login_not_required
@api_login_required
def scrape(request: HttpRequest) -> HttpResponse:
    clusters = with_sources(Cluster.objects.visible_to(request.user).live())
    return HttpResponse(generate_latest(Fleet(clusters)), CONTENT_TYPE_PLAIN_0_0_4)

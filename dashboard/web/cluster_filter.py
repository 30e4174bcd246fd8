"""These parameters narrow a list to some clusters, and a view suggests their names."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html_join
from pydantic import Field

from collectors.clusters.models import Cluster, ClusterQuerySet
from dashboard.web.params import Params

SUGGESTIONS = 20


class ClusterParams(Params):
    cluster: list[str] = []
    label: list[str] = Field([], description="A cluster's label, as `key=value` or a bare key.")

    def clusters(self, user: Any) -> ClusterQuerySet:
        chosen = Cluster.objects.visible_to(user).labelled(self.label)
        return chosen.filter(name__in=self.cluster) if self.cluster else chosen

    def is_whole_fleet(self, user: Any) -> bool:
        """Say whether a query of assessments or findings can do without a filter by cluster."""
        return bool(user.is_superuser and not self.cluster and not self.label)


def suggest_clusters(request: HttpRequest) -> HttpResponse:
    typed = request.GET.get("cluster", "").replace("\0", "").strip()
    clusters = Cluster.objects.visible_to(request.user).filter(name__icontains=typed)
    names = clusters.values_list("name")[:SUGGESTIONS]
    return HttpResponse(format_html_join("", '<option value="{}"></option>', names))

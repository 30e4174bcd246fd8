"""This is the list half of the clusters' admin, with its columns and its search."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet, prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html

from collectors.clusters.models import Cluster
from collectors.clusters.trust import with_sources
from collectors.sources.judge import collection_summary
from dashboard.clusters import admin_filters as filters
from dashboard.clusters import bulk_actions as bulk
from dashboard.clusters.queries import server_contexts


class ClusterListAdmin(admin.ModelAdmin[Cluster]):
    list_display = ["name", "status", "managed_by", "seen_by", "label_list", "address"]
    list_filter = [
        *(filters.VisibilityFilter, filters.ManagerFilter, filters.HubFilter),
        *("paused", "access"),
    ]
    search_fields = ["name", "url"]
    search_help_text = "Part of a name or URL, or labels such as env=prod."
    actions = [bulk.poll_now, bulk.pause, bulk.resume, bulk.label, bulk.limit]  # type: ignore[list-item]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Cluster]:
        return Cluster.objects.visible_to(request.user)

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> Any:
        words = search_term.replace(",", " ").split()
        labelled = queryset.labelled(word for word in words if "=" in word)
        rest = " ".join(word for word in words if "=" not in word)
        return super().get_search_results(request, labelled, rest)

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        clusters = with_sources(changelist.result_list)
        prefetch_related_objects(clusters, "groups")
        prefetch_related_objects([it for it in clusters if it.is_discovered], "member")
        return changelist

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"server_contexts": server_contexts(request.user)})

    @admin.display(description="API server", ordering="url")
    def address(self, cluster: Cluster) -> str:
        return cluster.url or cluster.get_access_display()

    @admin.display(description="Labels")
    def label_list(self, cluster: Cluster) -> str:
        shown, more = cluster.first_labels
        return ", ".join(shown) + f", and {more} more" * bool(more)

    def managed_by(self, cluster: Cluster) -> str:
        if cluster.fleet_file:
            name = cluster.fleet_file.rpartition("/")[2]
            return format_html('<span title="{}">File {}</span>', cluster.fleet_file, name)
        return f"Hub {cluster.hub}" if cluster.is_discovered and cluster.hub else ""

    def seen_by(self, cluster: Cluster) -> str:
        groups = ", ".join(sorted(group.name for group in cluster.groups.all()))
        return f"Only {groups}" if groups else filters.audience_without_groups()

    def status(self, cluster: Cluster) -> str:
        status = collection_summary(cluster)
        return format_html('<a href="{}">{}</a>', cluster.get_absolute_url(), status.text)

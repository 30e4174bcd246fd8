"""This is the list half of the clusters' admin, with its columns, filters and actions."""

from typing import Any

from django.contrib import admin
from django.db import transaction
from django.db.models import QuerySet, prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.html import format_html

from collectors.clusters.models import Cluster, Source
from collectors.clusters.trust import with_sources
from collectors.findings.validity import mark_outdated
from collectors.sources.judge import collection_summary
from dashboard.clusters.queries import server_contexts


class VisibilityFilter(admin.SimpleListFilter):
    title = "who sees it"
    parameter_name = "seen_by"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("everyone", "Everyone"), ("groups", "Only some groups")]

    def queryset(self, request: HttpRequest, clusters: QuerySet[Cluster]) -> QuerySet[Cluster]:
        if self.value() is None:
            return clusters
        keep = clusters.exclude if self.value() == "everyone" else clusters.filter
        return keep(pk__in=Cluster.groups.through.objects.values("cluster"))


class ClusterListAdmin(admin.ModelAdmin[Cluster]):
    list_display = ["name", "address", "label_list", "seen_by", "status", "poll_interval"]
    list_filter = [VisibilityFilter, "paused", "access"]
    search_fields = ["name", "url"]
    actions = ["poll_now", "pause", "resume"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Cluster]:
        return Cluster.objects.visible_to(request.user)

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        prefetch_related_objects(with_sources(changelist.result_list), "groups")
        return changelist

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"server_contexts": server_contexts(request.user)})

    @admin.display(description="API server", ordering="url")
    def address(self, cluster: Cluster) -> str:
        return cluster.url or cluster.get_access_display()

    @admin.display(description="Labels")
    def label_list(self, cluster: Cluster) -> str:
        return ", ".join(cluster.label_list)

    def seen_by(self, cluster: Cluster) -> str:
        groups = ", ".join(sorted(group.name for group in cluster.groups.all()))
        return f"Only {groups}" if groups else "Everyone"

    def status(self, cluster: Cluster) -> str:
        status = collection_summary(cluster)
        return format_html('<a href="{}">{}</a>', cluster.get_absolute_url(), status.text)

    @admin.action(description="Poll now", permissions=["change"])
    def poll_now(self, request: HttpRequest, clusters: QuerySet[Cluster]) -> None:
        Source.objects.filter(cluster__in=clusters).update(due_at=timezone.now())
        self.message_user(request, "Those that aren't paused will be polled in a moment.")

    @admin.action(description="Pause polling", permissions=["change"])
    def pause(self, request: HttpRequest, clusters: QuerySet[Cluster]) -> None:
        self.message_user(request, f"Paused: {_set_paused(clusters, True)}.")

    @admin.action(description="Resume polling", permissions=["change"])
    def resume(self, request: HttpRequest, clusters: QuerySet[Cluster]) -> None:
        self.message_user(request, f"Resumed: {_set_paused(clusters, False)}.")


@transaction.atomic
def _set_paused(clusters: QuerySet[Cluster], paused: bool) -> int:
    mark_outdated(clusters)
    return clusters.update(paused=paused)

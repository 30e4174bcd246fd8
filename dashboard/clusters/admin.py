from typing import Any

from django.contrib import admin
from django.contrib.admin.utils import flatten_fieldsets
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html

from collectors.clusters.models import Cluster
from collectors.clusters.trust import with_sources
from collectors.findings.validity import mark_outdated
from collectors.sources.judge import collection_summary
from dashboard.clusters.forms import TYPED_KINDS, ClusterForm
from dashboard.clusters.queries import server_contexts

_CREDENTIALS = [
    *("access", "url", "token", "kubeconfig", "context", "ca_certificate", "verify_tls"),
    *("proxy_url", "proxy_login"),
]


@admin.register(Cluster)
class ClusterAdmin(admin.ModelAdmin[Cluster]):
    form = ClusterForm
    list_display = ["name", "address", "label_list", "status", "poll_interval"]
    list_filter = ["paused", "access"]
    search_fields = ["name", "url"]
    filter_horizontal = ["groups"]
    actions = ["poll_now", "pause", "resume"]

    class Media:
        js = ["admin-cluster.js"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Cluster]:
        return Cluster.objects.visible_to(request.user)

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        with_sources(changelist.result_list)
        return changelist

    def get_fieldsets(self, request: HttpRequest, obj: Cluster | None = None) -> Any:
        named = (None, {"fields": ["name", "labels"]})
        shared = (
            "Visibility and hub",
            {"fields": ["groups", "hub", "name_on_hub"], "classes": ["collapse"]},
        )
        if obj and obj.is_snapshot:
            return [named, shared]
        typed = obj is None or obj.access in TYPED_KINDS
        polling = ["paused", "poll_interval", "retention_days", "namespaces", "read_helm_releases"]
        return [
            named,
            ("Connection", {"fields": _CREDENTIALS if typed else ["reference"]}),
            ("Polling", {"fields": polling}),
            shared,
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: Cluster | None = None) -> list[str]:
        return ["name", "reference"] if obj else []

    def get_form(
        self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any
    ) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        # Declared fields stay in a form even when no fieldset shows them, and would be blanked.
        shown = flatten_fieldsets(self.get_fieldsets(request, obj))
        form.base_fields = {name: it for name, it in form.base_fields.items() if name in shown}
        return form

    def formfield_for_choice_field(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        kwargs["choices"] = [(kind.value, kind.label) for kind in TYPED_KINDS]
        return super().formfield_for_choice_field(db_field, request, **kwargs)

    def save_model(self, request: HttpRequest, obj: Cluster, form: Any, change: bool) -> None:
        # Not the versions: a poll may have written them since this row was read.
        edited = [field.name for field in obj._meta.concrete_fields if field.name in form.fields]
        obj.save(update_fields=[*edited, "sealed_secrets"] if change else None)
        obj.poll_soon()

    def response_add(
        self, request: HttpRequest, obj: Cluster, post_url_continue: Any = None
    ) -> HttpResponse:
        """Stay on the cluster, where its first poll can be watched."""
        response = super().response_add(request, obj, post_url_continue)
        if "_save" in request.POST and "_popup" not in request.POST:
            return redirect("admin:clusters_cluster_change", obj.pk)
        return response

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"server_contexts": server_contexts(request.user)})

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django would load and list every one of the cluster's rows."""
        listed = [f"{cluster}, with everything collected from it" for cluster in objs]
        return listed, {"clusters": len(listed)}, set(), []

    def delete_model(self, request: HttpRequest, obj: Cluster) -> None:
        obj.retire()

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Cluster]) -> None:
        for cluster in queryset:
            cluster.retire()

    @admin.display(description="Kubeconfig")
    def reference(self, cluster: Cluster) -> str:
        return f"Context {cluster.context} in {cluster.kubeconfig_path}"

    @admin.display(description="API server", ordering="url")
    def address(self, cluster: Cluster) -> str:
        return cluster.url or cluster.get_access_display()

    @admin.display(description="Labels")
    def label_list(self, cluster: Cluster) -> str:
        return ", ".join(cluster.label_list)

    def status(self, cluster: Cluster) -> str:
        status = collection_summary(cluster)
        return format_html('<a href="{}">{}</a>', cluster.get_absolute_url(), status.text)

    @admin.action(description="Poll now", permissions=["change"])
    def poll_now(self, request: HttpRequest, clusters: QuerySet[Cluster]) -> None:
        for cluster in clusters:
            cluster.poll_soon()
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

"""The admin lists, adds, edits, pauses and deletes clusters with this class."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.utils import flatten_fieldsets
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import URLPattern, path

from collectors.clusters.models import Cluster, ConnectionTest
from collectors.hubs.configuring import settings_of
from collectors.hubs.inheritance import hand_down
from dashboard.clusters import connection_tests
from dashboard.clusters.admin_list import ClusterListAdmin
from dashboard.clusters.discovery_form import DISCOVERY_FIELDS
from dashboard.clusters.forms import CONNECTION_FIELDS, TYPED_KINDS, ClusterForm
from dashboard.clusters.views import panel


@admin.register(Cluster)
class ClusterAdmin(ClusterListAdmin):
    form = ClusterForm
    filter_horizontal = ["groups"]
    autocomplete_fields = ["hub"]

    class Media:
        js = ["admin-fields.js", "admin-cluster.js"]

    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        return [
            path("test/", guarded(connection_tests.start), name="clusters_cluster_test"),
            path(
                "test/<int:pk>/",
                guarded(connection_tests.result),
                name="clusters_cluster_test_result",
            ),
            *super().get_urls(),
        ]

    def get_fieldsets(self, request: HttpRequest, obj: Cluster | None = None) -> Any:
        named = (None, {"fields": ["name", "labels"]})
        shared = (
            "Visibility and hub",
            {"fields": ["groups", "hub", "name_on_hub"], "classes": ["collapse"]},
        )
        if obj and obj.is_snapshot:
            return [named, shared]
        typed = obj is None or obj.is_discovered or obj.access in TYPED_KINDS
        connection = CONNECTION_FIELDS if typed else ["reference"]
        polling = ["paused", "poll_interval", "retention_days", "namespaces"]
        is_hub = obj is not None and settings_of(obj) is not None
        discovery = (
            "Discovery, if this is an ACM or OCM hub",
            {"fields": DISCOVERY_FIELDS, "classes": [] if is_hub else ["collapse"]},
        )
        return [
            named,
            ("Connection", {"fields": [*connection, "test_button"]}),
            ("Polling", {"fields": [*polling, "read_helm_releases", "pods"]}),
            *([] if obj and obj.is_discovered else [discovery]),
            shared,
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: Cluster | None = None) -> list[str]:
        if obj is None:
            return ["test_button"]
        # The row is asked, as a refused form has already written its credentials' kind to `obj`.
        is_discovered = Cluster.objects.filter(pk=obj.pk).discovered().exists()
        return ["name", "reference", "test_button", *["hub", "name_on_hub"] * is_discovered]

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
        obj.save(update_fields=form.edited_columns() if change else None)
        if "hub" in form.changed_data:
            Cluster.objects.filter(pk=obj.pk).update(available=None)
        form.save_discovery()
        ConnectionTest.objects.filter(cluster=obj).delete()
        obj.poll_soon()

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        hand_down(form.instance)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        """The sources are left out after a refused save, so that its errors come first."""
        if context["original"] and not context["errors"]:
            context |= panel(context["original"])
        return super().render_change_form(request, context, *args, **kwargs)

    def response_add(
        self, request: HttpRequest, obj: Cluster, post_url_continue: Any = None
    ) -> HttpResponse:
        """Stay on the cluster, where its first poll can be watched."""
        response = super().response_add(request, obj, post_url_continue)
        if "_save" in request.POST and "_popup" not in request.POST:
            return redirect("admin:clusters_cluster_change", obj.pk)
        return response

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """List only the clusters, as Django would load every row that was collected from them."""
        listed = [f"{cluster}, with everything collected from it" for cluster in objs]
        return listed, {"clusters": len(listed)}, set(), []

    def delete_model(self, request: HttpRequest, obj: Cluster) -> None:
        obj.retire()

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Cluster]) -> None:
        for cluster in queryset:
            cluster.retire()

    @admin.display(description="Credentials")
    def reference(self, cluster: Cluster) -> str:
        if cluster.token_file:
            return f"{cluster.url}, with the token in {cluster.token_file}"
        return f"Context {cluster.context} in {cluster.kubeconfig_path}"

    @admin.display(description="Test")
    def test_button(self, cluster: Cluster) -> str:
        return render_to_string("admin/clusters/cluster/_test_button.html", {"cluster": cluster})

"""These actions of the admin's list change many clusters at once."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.auth.models import Group
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from collectors.clusters.models import Cluster, ClusterQuerySet, Source
from collectors.findings.validity import mark_changed_on_hub, mark_outdated
from collectors.formats.formatting import counted
from collectors.hubs.inheritance import hand_down_from
from collectors.storage.bulk import ids_in
from dashboard.clusters import fields

Admin = admin.ModelAdmin[Cluster]


class LabelForm(forms.Form):
    add = fields.LabelsField(required=False, label="Set", help_text="For example: env=prod, tier=1")
    remove = fields.WordsField(required=False, help_text="Keys, for example: owner, region")

    def clean(self) -> None:
        if not self.errors and not any(self.cleaned_data.values()):
            raise forms.ValidationError("Give a label to set, or a key to remove.")

    def change(self, clusters: ClusterQuerySet) -> None:
        removed = {word.partition("=")[0] for word in self.cleaned_data["remove"]}
        for pk, labels in clusters.values_list("pk", "labels"):
            kept = {key: value for key, value in labels.items() if key not in removed}
            Cluster.objects.filter(pk=pk).update(labels=kept | self.cleaned_data["add"])


class LimitForm(forms.Form):
    groups = forms.ModelMultipleChoiceField(
        Group.objects.order_by("name"), required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        who = "only admins see" if settings.REQUIRE_GROUP else "everyone who can sign in sees"
        self.fields["groups"].help_text = f"These replace their groups. With none, {who} them."

    def change(self, clusters: ClusterQuerySet) -> None:
        clusters.limit_to([group.pk for group in self.cleaned_data["groups"]])
        mark_outdated(clusters.only("pk"), "policies")  # Its rollups are kept by audience.
        hand_down_from(clusters)


@admin.action(description="Poll now", permissions=["change"])
def poll_now(model_admin: Admin, request: HttpRequest, clusters: ClusterQuerySet) -> None:
    Source.objects.filter(cluster__in=clusters).make_due()
    model_admin.message_user(request, "Those that aren't paused will be polled in a moment.")


@admin.action(description="Pause polling", permissions=["change"])
def pause(model_admin: Admin, request: HttpRequest, clusters: ClusterQuerySet) -> None:
    model_admin.message_user(request, f"Paused: {_set_paused(clusters, True)}.")


@admin.action(description="Resume polling", permissions=["change"])
def resume(model_admin: Admin, request: HttpRequest, clusters: ClusterQuerySet) -> None:
    model_admin.message_user(request, f"Resumed: {_set_paused(clusters, False)}.")


@admin.action(description="Set or remove labels", permissions=["change"])
def label(model_admin: Admin, request: HttpRequest, clusters: ClusterQuerySet) -> Any:
    return _ask_and_change(model_admin, request, clusters, LabelForm, "Label")


@admin.action(description="Limit to groups", permissions=["change"])
def limit(model_admin: Admin, request: HttpRequest, clusters: ClusterQuerySet) -> Any:
    return _ask_and_change(model_admin, request, clusters, LimitForm, "Limit")


@transaction.atomic
def _set_paused(clusters: ClusterQuerySet, paused: bool) -> int:
    mark_outdated(clusters.only("pk"))
    mark_changed_on_hub(Cluster.objects.filter(hub__in=clusters))
    return clusters.update(paused=paused)


def _ask_and_change(
    model_admin: Admin,
    request: HttpRequest,
    clusters: ClusterQuerySet,
    form_class: type[LabelForm | LimitForm],
    verb: str,
) -> HttpResponse | None:
    """Show the action's form. Once that comes back valid, return None, which leads to the list."""
    form = form_class(request.POST if "confirmed" in request.POST else None)
    if form.is_valid():
        with transaction.atomic():
            # The ids are fixed first, as the change may take clusters out of the list's filter.
            ids = Cluster.objects.filter(pk__in=clusters).lock()
            form.change(Cluster.objects.filter(pk__in=ids_in(ids)))
        model_admin.message_user(request, f"Changed {counted(len(ids), 'cluster')}.")
        return None
    kept = ("action", "select_across", ACTION_CHECKBOX_NAME)
    context = {
        **model_admin.admin_site.each_context(request),
        "title": f"{verb} {counted(clusters.count(), 'cluster')}",
        "form": form,
        "verb": verb,
        "names": clusters.values_list("name", flat=True)[:11],
        "in_a_file": clusters.exclude(fleet_file="").count(),
        "has_hub_labels": form_class is LabelForm and clusters.discovered().exists(),
        "selection": [(name, value) for name in kept for value in request.POST.getlist(name)],
    }
    return TemplateResponse(request, "admin/clusters/cluster/bulk_change.html", context)

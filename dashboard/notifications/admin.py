"""The admin lists, adds, edits and deletes notification rules with this class."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.html import format_html

from collectors.formats.formatting import counted
from collectors.notifications.models import Rule
from collectors.notifications.saving import save_rule
from dashboard.notifications import views
from dashboard.notifications.explorer import Explorer
from dashboard.notifications.forms import RuleForm
from dashboard.notifications.status import status_of


@admin.register(Rule)
class RuleAdmin(admin.ModelAdmin[Rule]):
    form = RuleForm
    list_display = ["name", "kind", "service", "status"]
    ordering = ["name"]
    search_fields = ["name"]
    fieldsets = [
        (None, {"fields": ["name", "destination", "kind"]}),
        (
            "What to send",
            {
                "fields": [
                    *("severity", "subjects", "checks", "resolved", "events"),
                    *("clusters", "labels"),
                ]
            },
        ),
        ("When to send it", {"fields": ["quiet_minutes", "digest_hour", "hourly_cap", "paused"]}),
    ]

    class Media:
        js = ["admin-fields.js", "admin-rule.js"]
        css = {"all": ["admin-rule.css"]}

    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        return [
            path("preview/", guarded(views.preview), name="notifications_rule_preview"),
            path("<int:pk>/test/", guarded(views.test), name="notifications_rule_test"),
            path("<int:pk>/sent/", guarded(views.deliveries), name="notifications_rule_sent"),
            *super().get_urls(),
        ]

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        """The explorer's "Notify me of these" gives its query as `events`."""
        if (query := request.GET.get("events")) is None:
            return {}
        try:
            return {"kind": Rule.Kind.EVENTS, "events": Explorer().clean(query)}
        except ValueError:
            return {"kind": Rule.Kind.EVENTS, "events": query}

    def save_model(self, request: HttpRequest, obj: Rule, form: Any, change: bool) -> None:
        save_rule(obj)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        """The deliveries are left out after a refused save, so that its errors come first."""
        if context["original"] and not context["errors"]:
            context |= views.panel(context["original"])
        return super().render_change_form(request, context, *args, **kwargs)

    def response_add(
        self, request: HttpRequest, obj: Rule, post_url_continue: Any = None
    ) -> HttpResponse:
        """Stay on the rule, where a test can be sent."""
        response = super().response_add(request, obj, post_url_continue)
        if "_save" in request.POST:
            return redirect("admin:notifications_rule_change", obj.pk)
        return response

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """List only the rules, as Django would list every notice and message."""
        listed = [
            f"{rule}, with {counted(rule.messages.waiting().count(), 'unsent message')}"
            for rule in objs
        ]
        return listed, {"notification rules": len(listed)}, set(), []

    def status(self, rule: Rule) -> str:
        status = status_of(rule)
        markup = '<span class="state {}">{}.</span> {}'
        return format_html(markup, str(status.tone), status.text, status.detail)

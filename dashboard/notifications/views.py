"""These views serve a rule's page in the admin: its deliveries, its test and its preview."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from collectors.notifications.findings.faults import count_faults
from collectors.notifications.models import Rule
from collectors.notifications.outbox import send_test
from collectors.notifications.preview import preview as preview_of
from dashboard.notifications.forms import PreviewForm
from dashboard.notifications.status import status_of

TEMPLATES = "admin/notifications/rule"
RECENT = 20


def panel(rule: Rule) -> dict[str, Any]:
    recent = list(rule.messages.order_by("-pk")[:RECENT])
    return {
        "rule": rule,
        "status": status_of(rule),
        "recent": recent,
        "has_url": bool(settings.URL),
    }


def deliveries(request: HttpRequest, pk: int) -> HttpResponse:
    return render(request, f"{TEMPLATES}/_deliveries.html", panel(get_object_or_404(Rule, pk=pk)))


@require_POST
def test(request: HttpRequest, pk: int) -> HttpResponse:
    rule = get_object_or_404(Rule, pk=pk)
    send_test(rule)
    return render(request, f"{TEMPLATES}/_panel.html", panel(rule))


@require_POST
def preview(request: HttpRequest) -> HttpResponse:
    """This previews the form as it is typed, so a rule can be tried before it is saved."""
    form, template = PreviewForm(request.POST), f"{TEMPLATES}/_preview.html"
    if not form.is_valid():
        return render(request, template, {"refused": form}, status=422)
    rule, outbox = form.instance, preview_of(form.instance)
    context = {"rule": rule, "outbox": outbox, "count": len(outbox.times), "latest": outbox.latest}
    if rule.kind == Rule.Kind.FINDINGS:
        context["still_open"] = count_faults(rule.chosen_findings().filter(until=None))
    return render(request, template, {**context, "clusters": rule.chosen_clusters().count()})

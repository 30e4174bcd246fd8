"""An operator waives one finding of the checklist here. It joins the list of all waivers."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest
from django.shortcuts import redirect, render
from django.urls import reverse

from collectors.findings.validity import mark_outdated
from collectors.removals.models import in_force
from dashboard.access.guards import operator_required
from dashboard.removals.pages import Content, page
from dashboard.removals.waiver_form import WaiverTerms
from dashboard.upgrades.params import DestinationParams
from dashboard.upgrades.queries import preflight_of
from dashboard.web.pages import cluster_or_404


class WaiveParams(DestinationParams):
    finding: str = ""


@operator_required
@page("upgrades/waive.html")
def waive(request: HttpRequest, name: str) -> Content:
    cluster, params = cluster_or_404(request, name), WaiveParams.read(request.GET)
    origin = reverse("upgrades-cluster", args=[name]) + params.keep_target
    items = preflight_of(cluster, params.destination).items
    item = next((it for it in items if it.obstacle.identity == params.finding), None)
    if item is None or not item.obstacle.rule.is_waivable:
        messages.warning(
            request, "The checklist no longer has that finding, so nothing was waived."
        )
        return redirect(origin)
    title, form = item.obstacle.title, WaiverTerms(request.POST or None)
    if not item.waiver and not form.is_valid():
        context = {"cluster": cluster, "item": item, "form": form, "origin": origin}
        return render(request, "upgrades/waive.html", context, status=422 if form.errors else 200)
    with transaction.atomic():
        cluster.lock()  # A second click waits here, and then finds the first one's waiver.
        waiver = item.waiver or cluster.waivers.filter(in_force(), finding=params.finding).first()
        if waiver:
            given = f"by {waiver.author} until {waiver.expires_at:%Y-%m-%d}"
            messages.warning(request, f"This is already waived {given}. Revoke that to change it.")
        else:
            waiver = cluster.waivers.create(
                finding=params.finding,
                finding_title=f"{title} ({item.obstacle.kind} {item.obstacle.object})",
                author=request.user.get_username(),
                **form.terms(),
            )
            mark_outdated([cluster], "upgrades")
            messages.success(request, f"Waived “{title}” until {waiver.expires_at:%Y-%m-%d}.")
    return redirect(origin)

"""An operator waives one finding of the checklist here. It joins the list of all waivers."""

from django.contrib import messages
from django.http import HttpRequest
from django.shortcuts import redirect, render
from django.urls import reverse

from dashboard.access.guards import operator_required
from dashboard.removals.pages import Content, page
from dashboard.removals.waiver_form import WaiverTerms, already_waived
from dashboard.upgrades.params import DestinationParams
from dashboard.upgrades.waiving import waivable_item, waive_finding
from dashboard.web.pages import cluster_or_404


class WaiveParams(DestinationParams):
    finding: str = ""


@operator_required
@page("upgrades/waive.html")
def waive(request: HttpRequest, name: str) -> Content:
    cluster, params = cluster_or_404(request, name), WaiveParams.read(request.GET)
    origin = reverse("upgrades-cluster", args=[name]) + params.keep_target
    item = waivable_item(cluster, params.destination, params.finding)
    if item is None:
        messages.warning(
            request, "The checklist no longer has that finding, so nothing was waived."
        )
        return redirect(origin)
    if item.waiver:
        messages.warning(request, already_waived(item.waiver.author, item.waiver.expires_at))
        return redirect(origin)
    form = WaiverTerms(request.POST or None)
    if not form.is_valid():
        context = {"cluster": cluster, "item": item, "form": form, "origin": origin}
        return render(request, "upgrades/waive.html", context, status=422 if form.errors else 200)
    waiver, is_new = waive_finding(cluster, item.obstacle, form, request.user.get_username())
    if is_new:
        until = f"{waiver.expires_at:%Y-%m-%d}"
        messages.success(request, f"Waived “{item.obstacle.title}” until {until}.")
    else:
        messages.warning(request, already_waived(waiver.author, waiver.expires_at))
    return redirect(origin)

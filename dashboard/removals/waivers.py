"""These views list waivers, and let an operator add or revoke one."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import BooleanField, ExpressionWrapper
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from pydantic import Field

from collectors.formats.formatting import listed
from collectors.removals.models import in_force
from collectors.removals.readiness.activity import UNNAMED
from collectors.removals.readiness.owners import caller_name
from dashboard.access.guards import operator_required
from dashboard.access.redirects import local_path
from dashboard.removals.fleet import PAGE_SIZE
from dashboard.removals.pages import Content, page
from dashboard.removals.params import FleetParams, RangeParams
from dashboard.removals.queries import assessed
from dashboard.removals.waiver_form import WaiverForm
from dashboard.removals.waiving import revoke_waiver, waive_caller, waivers_on
from dashboard.web.pages import cluster_or_404


class WaiverListParams(FleetParams):
    page: int = Field(1, ge=1)


class WaiveParams(RangeParams):
    user: str = ""
    api: str = ""

    def origin(self, cluster: str) -> str:
        """Return the address to go back to. Only an API's page has a range."""
        if self.is_zoomed and self.api:
            return reverse("removals-finding", args=[cluster, self.api]) + self.keep_range
        return reverse("removals-cluster", args=[cluster]) + self.keep_target


@page("removals/waivers.html")
def waiver_list(request: HttpRequest) -> Content:
    params = WaiverListParams.read(request.GET)
    waivers = waivers_on(params.clusters(request.user))
    in_force_first = ExpressionWrapper(in_force(), BooleanField()).desc()
    ordered = waivers.order_by(in_force_first, "expires_at", "pk")
    return {
        "params": params,
        "page": Paginator(ordered, PAGE_SIZE).get_page(params.page),
        "in_force": waivers.filter(in_force()).count(),
    }


@operator_required
@page("removals/waive.html")
def waive(request: HttpRequest, name: str) -> Content:
    cluster, params = cluster_or_404(request, name), WaiveParams.read(request.GET)
    if request.method != "POST":
        form = WaiverForm(assessed([cluster])[0].readiness.evidence, initial=params.model_dump())
    else:
        form, made = waive_caller(cluster, request.POST, request.user.get_username())
        if made:
            who = listed(list(dict.fromkeys(caller_name(waiver.user) for waiver in made)))
            messages.success(request, f"Waived {who} until {made[0].expires_at:%Y-%m-%d}.")
            return redirect(params.origin(name))
    context = {"params": params, "cluster": cluster, "form": form, "origin": params.origin(name)}
    return render(request, "removals/waive.html", context, status=422 if form.errors else 200)


@require_POST
@operator_required
def revoke(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    cluster = cluster_or_404(request, name)
    waiver = get_object_or_404(cluster.waivers, pk=pk)
    if revoke_waiver(waiver, request.user.get_username()):
        what = f"“{waiver.finding_title}”" if waiver.finding else caller_name(waiver.user)
        messages.success(request, f"Revoked the waiver of {what}.")
    others = cluster.waivers.filter(in_force(), finding="", user__in=[waiver.user, UNNAMED])
    others = others.filter(api__in=["", waiver.api]) if waiver.api else others
    if not waiver.finding and others.exists():
        messages.warning(request, "Another waiver in force may still cover these calls.")
    if "next" in request.POST:
        return redirect(local_path(request.POST["next"]))
    query = request.GET.urlencode()
    return redirect(reverse("removals-waivers") + (f"?{query}" if query else ""))

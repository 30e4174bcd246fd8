"""Letting a caller pass, for a reason and for a time."""

from datetime import UTC, date, datetime, time, timedelta

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from collectors.clusters.models import Cluster
from collectors.removals.models import Waiver
from collectors.removals.readiness.owners import short_name
from collectors.removals.usage import NAME_LENGTH
from dashboard.access.guards import operator_required
from dashboard.web.pages import cluster_or_404

USUAL, LONGEST = timedelta(days=30), timedelta(days=365)


class WaiverForm(forms.Form):
    user = forms.CharField(
        required=False,
        strip=False,
        max_length=NAME_LENGTH,
        help_text="The full user name. Leave it empty for the traffic that no source names.",
    )
    api = forms.CharField(
        label="API", required=False, max_length=NAME_LENGTH, help_text="Leave it empty for any."
    )
    reason = forms.CharField(
        max_length=500, help_text="Why these calls may fail after the upgrade."
    )
    last_day = forms.DateField(
        widget=forms.DateInput({"type": "date"}), help_text="It expires when this day ends in UTC."
    )

    def clean_last_day(self) -> date:
        day: date = self.cleaned_data["last_day"]
        if not timedelta(0) <= day - timezone.now().date() <= LONGEST:
            raise forms.ValidationError("Choose a day from today to a year ahead.")
        return day


def waivers(request: HttpRequest) -> HttpResponse:
    visible = Waiver.objects.filter(cluster__in=Cluster.objects.visible_to(request.user))
    rows = list(visible.select_related("cluster").order_by("expires_at", "pk"))
    rows.sort(key=lambda waiver: waiver.is_expired)
    context = {"waivers": rows, "in_force": sum(not waiver.is_expired for waiver in rows)}
    return render(request, "removals/waivers.html", context)


@operator_required
def waive(request: HttpRequest, name: str) -> HttpResponse:
    cluster = cluster_or_404(request, name)
    initial = {**request.GET.dict(), "last_day": (timezone.now() + USUAL).date()}
    form = WaiverForm(request.POST if request.method == "POST" else None, initial=initial)
    if not form.is_valid():
        context = {"cluster": cluster, "form": form}
        return render(request, "removals/waive.html", context, status=422 if form.errors else 200)
    fields = form.cleaned_data
    expires_at = datetime.combine(fields.pop("last_day"), time(23, 59, 59), UTC)
    cluster.waivers.create(**fields, author=request.user.get_username(), expires_at=expires_at)
    who = short_name(fields["user"]) or "unnamed callers"
    messages.success(request, f"Waived {who} until {expires_at:%Y-%m-%d}.")
    return redirect("removals-cluster", name)


@require_POST
@operator_required
def revoke(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    """It expires now, so the record of who allowed what stays."""
    waiver = get_object_or_404(cluster_or_404(request, name).waivers, pk=pk)
    waiver.expires_at = min(waiver.expires_at, timezone.now())
    waiver.save()
    return redirect("removals-waivers")

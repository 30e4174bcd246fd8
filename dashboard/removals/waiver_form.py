"""The form for a new waiver accepts only one that matches a caller and isn't covered already."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from django import forms
from django.utils import timezone

from collectors.formats.formatting import listed
from collectors.removals.apis import Api
from collectors.removals.readiness.activity import UNNAMED, Activity
from collectors.removals.readiness.coverage import COUNTS_LIMITED_FROM
from collectors.removals.readiness.evidence import Evidence
from collectors.removals.readiness.owners import caller_name, short_name
from collectors.removals.usage import NAME_LENGTH

USUAL, LONGEST = timedelta(days=30), timedelta(days=365)
DUPLICATE = "duplicate"


def already_waived(author: str, until: datetime) -> str:
    return f"This is already waived by {author} until {until:%Y-%m-%d}. Revoke that to change it."


class WaiverTerms(forms.Form):
    """Every waiver has a reason and an end."""

    reason = forms.CharField(max_length=500, help_text="Why the upgrade may go ahead all the same.")
    last_day = forms.DateField(
        initial=lambda: (timezone.now() + USUAL).date(),
        widget=forms.DateInput({"type": "date"}),
        help_text="It expires when this day ends in UTC.",
    )

    def clean_last_day(self) -> date:
        day: date = self.cleaned_data["last_day"]
        if not timedelta(0) <= day - timezone.now().date() <= LONGEST:
            raise forms.ValidationError("Choose a day from today to a year ahead.")
        return day

    def terms(self) -> dict[str, Any]:
        expires_at = datetime.combine(self.cleaned_data["last_day"], time(23, 59, 59), UTC)
        return {"reason": self.cleaned_data["reason"], "expires_at": expires_at}


class WaiverForm(WaiverTerms):
    field_order = ["user", "api"]

    user = forms.CharField(
        label="Caller",
        required=False,
        strip=False,
        max_length=NAME_LENGTH,
        help_text="Its user name. Leave it empty for the traffic that no source names.",
    )
    api = forms.CharField(
        label="API", required=False, max_length=NAME_LENGTH, help_text="Leave it empty for any."
    )
    unnamed_too = forms.BooleanField(label="Also waive the unnamed traffic", required=False)

    def __init__(self, evidence: Evidence, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.evidence = evidence
        self.activities = [it for of_api in evidence.activities.values() for it in of_api]

    @property
    def next_call_is_unnamed(self) -> bool:
        """Say whether the cluster is live and polls of it can't name a caller."""
        version = self.evidence.version
        names_callers = self.evidence.is_openshift and version and version < COUNTS_LIMITED_FROM
        return not (self.evidence.is_snapshot or names_callers)

    @property
    def others_hidden(self) -> list[str]:
        """Return the other callers whose next calls a waiver of unnamed traffic would hide."""
        user, api = self["user"].value() or "", self["api"].value() or ""
        apis = {it.api for it in self._matching(user, api)}
        others = {it.user for it in self.activities if it.api in apis and it.user != user}
        return sorted(map(short_name, others - {UNNAMED}))

    def clean_user(self) -> str:
        """Accept a service account as the pages show it, too."""
        typed: str = self.cleaned_data["user"]
        users = {it.user for it in self.activities}
        if typed in users:
            return typed
        if matches := [it for it in sorted(users) if typed.strip() in (it, short_name(it))]:
            return matches[0]
        known = f" Known callers: {listed(sorted(map(caller_name, users)), 8)}." * bool(users)
        what = f"caller named “{typed}”" if typed else "unnamed traffic"
        raise forms.ValidationError(f"This cluster has no {what}.{known}")

    def clean_api(self) -> str:
        """Accept a name without its group, if only one API that was called has it."""
        typed: str = self.cleaned_data["api"]
        names = sorted({str(it.api) for it in self.activities})
        if not typed or typed in names:
            return typed
        if len(matches := [name for name in names if name.startswith(f"{typed}.")]) == 1:
            return matches[0]
        choices = f" Choose from {listed(matches or names, 8)}." * bool(names)
        raise forms.ValidationError(f"“{typed}” doesn't name one API that was called.{choices}")

    def clean(self) -> None:
        if {"user", "api"} <= self.cleaned_data.keys():
            user, api = self.cleaned_data["user"], self.cleaned_data["api"]
            if not self._matching(user, api):
                self.add_error("api", f"No call to this API came from {caller_name(user)}.")
            elif waiver := self.evidence.waiver_for(user, Api.named(api) if api else None):
                message = already_waived(waiver.author, waiver.expires_at)
                self.add_error("user", forms.ValidationError(message, DUPLICATE))

    def waivers(self) -> list[dict[str, Any]]:
        """Return the fields of each waiver to be made, starting with the one that was asked for."""
        user, api = self.cleaned_data["user"], self.cleaned_data["api"]
        scopes = [(user, api)]
        if user and self.cleaned_data["unnamed_too"]:
            apis = sorted({it.api for it in self._matching(user, api)})
            unwaived = (it for it in apis if not self.evidence.waiver_for(UNNAMED, it))
            scopes += ((UNNAMED, str(it)) for it in unwaived)
        return [{"user": user, "api": api, **self.terms()} for user, api in scopes]

    def _matching(self, user: str, api: str) -> list[Activity]:
        return [it for it in self.activities if it.user == user and api in ("", str(it.api))]

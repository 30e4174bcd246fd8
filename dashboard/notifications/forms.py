"""This is the admin's form for a rule. It encrypts the destination, and never shows it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms

from collectors.notifications import filters
from collectors.notifications.delivery.destination import set_destination
from collectors.notifications.models import Rule
from collectors.notifications.models.rule import SETTINGS
from collectors.subjects.registry import subjects, subjects_with_findings
from dashboard.clusters.fields import WordsField, checked
from dashboard.notifications.explorer import Explorer

_WIDE = {"class": "vLargeTextField"}
_SEVERITIES = [("error", "Errors"), ("warning", "Errors and warnings"), ("info", "All")]


class FilterField(WordsField):
    """This field takes the values of one filter, and checks each."""

    def __init__(self, check: Callable[[str], str], help_text: str) -> None:
        super().__init__(required=False, help_text=help_text)
        self.check = check

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        if len(words := super().to_python(value)) > filters.MOST_VALUES:
            raise forms.ValidationError(f"Give at most {filters.MOST_VALUES}.")
        return [checked(self.check, word) for word in words]


class RuleForm(forms.ModelForm[Rule]):
    destination = forms.CharField(
        error_messages={"required": "Give the destination."},
        widget=forms.PasswordInput(attrs={**_WIDE, "autocomplete": "new-password"}),
        help_text="An Apprise URL, such as slack://TokenA/TokenB/TokenC, jsons://host/path or "
        "mailtos://user:password@host?to=team@example.com. It is stored encrypted, and never "
        "shown again.",
    )
    severity = forms.ChoiceField(choices=_SEVERITIES, initial="warning")
    subjects = forms.MultipleChoiceField(
        required=False,
        choices=lambda: [(name, subjects[name].title) for name in subjects_with_findings()],
        widget=forms.CheckboxSelectMultiple,
        help_text="None ticked means all.",
    )
    checks = FilterField(filters.check_name, "As on the Findings page. Empty means all.")
    clusters = FilterField(filters.cluster_name, "Names. Empty means all.")
    labels = FilterField(filters.label, "For example: env=prod, region=eu. Empty means any.")
    events = forms.CharField(
        required=False,
        label="Query",
        widget=forms.TextInput(attrs=_WIDE),
        help_text="An address of the Events page, or its query: type=Warning&reason=OOMKilling",
    )

    class Meta:
        model = Rule
        fields = SETTINGS
        help_texts = {
            "paused": "Nothing is sent while it is paused. It then resumes as if it were new.",
            "quiet_minutes": "A pattern that was sent isn't sent again for this long.",
            "digest_hour": "From 0 to 23, in UTC. A weekly digest is sent on Mondays.",
            "hourly_cap": "After this many messages in an hour, the rest are held and sent as one.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            destination = self.fields["destination"]
            destination.required = False
            destination.widget.attrs["placeholder"] = "Leave this empty to keep what is stored"

    def clean_events(self) -> str:
        is_used = self.data.get("kind") == Rule.Kind.EVENTS
        return checked(Explorer().clean, self.cleaned_data["events"]) if is_used else ""

    def clean_destination(self) -> str:
        if url := self.cleaned_data["destination"]:
            checked(partial(set_destination, self.instance), url)
        return str(url)

    def clean(self) -> dict[str, Any]:
        super().clean()
        if self.errors and self.cleaned_data.get("destination"):
            self.add_error("destination", "A secret is never shown again, so type it once more.")
        return self.cleaned_data


class PreviewForm(RuleForm):
    """A preview needs neither a name nor a destination."""

    destination = None  # type: ignore[assignment]

    class Meta(RuleForm.Meta):
        fields = tuple(name for name in SETTINGS if name != "name")

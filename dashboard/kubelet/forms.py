"""This form takes the pasted text, and the cluster and the release to check it against."""

from typing import Any

from django import forms
from django.db.models import QuerySet

from collectors.clusters.models import Cluster
from collectors.formats.releases import Minor, parse_release

MAX_CHARACTERS = 50_000


class PasteForm(forms.Form):
    text = forms.CharField(required=False, strip=False)
    cluster = forms.ModelChoiceField(
        Cluster.objects.none(),
        to_field_name="name",
        required=False,
        error_messages={"invalid_choice": "There is no such cluster."},
    )
    release = forms.CharField(required=False, max_length=40)

    def __init__(self, data: Any, clusters: QuerySet[Cluster]) -> None:
        super().__init__(data)
        self.fields["cluster"].queryset = clusters  # type: ignore[attr-defined]

    def clean_text(self) -> str:
        text: str = self.cleaned_data["text"].replace("\r\n", "\n")
        if len(text) > MAX_CHARACTERS:
            raise forms.ValidationError(
                f"Paste at most {MAX_CHARACTERS:,} characters. `watchkeeper lint` takes more."
            )
        return text

    def clean_release(self) -> Minor | None:
        try:
            return parse_release(text) if (text := self.cleaned_data["release"]) else None
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None

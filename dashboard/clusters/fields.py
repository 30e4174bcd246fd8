"""These are the cluster form's fields, which take text as people paste it."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from django import forms
from django.core.exceptions import ValidationError

from collectors.clusters import typed_values

Value = TypeVar("Value")


def checked(check: Callable[..., Value], *arguments: Any) -> Value:
    """Call a check that the fleet file shares, and turn its refusal into the form's."""
    try:
        return check(*arguments)
    except ValueError as error:
        raise ValidationError(str(error)) from None


class SecretTextarea(forms.Textarea):
    def format_value(self, value: Any) -> None:
        return None


class AddressInput(forms.TextInput):
    def format_value(self, value: Any) -> str:
        """A refused URL is shown again, but not a password in it."""
        return re.sub(r"(^|//)[^/]*@", r"\1", value or "")


class AddressField(forms.CharField):
    widget = AddressInput(attrs={"class": "vTextField"})

    def __init__(self, *schemes: str, **options: Any) -> None:
        super().__init__(max_length=typed_values.MAX_URL_LENGTH, required=False, **options)
        self.schemes = schemes

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").rstrip("/")

    def validate(self, value: str) -> None:
        if value:
            checked(typed_values.address_from, value, self.schemes)


class TokenField(forms.CharField):
    widget = forms.PasswordInput(attrs={"class": "vTextField", "autocomplete": "new-password"})

    def to_python(self, value: Any) -> str:
        return re.sub(r"(?i)^bearer\s+", "", super().to_python(value) or "")

    def validate(self, value: str) -> None:
        if not re.fullmatch(r"[!-~]*", value):
            raise ValidationError("A token is one line of ASCII, with no spaces.")


class CertificateField(forms.CharField):
    widget = forms.Textarea(attrs={"rows": 4, "class": "vLargeTextField"})

    def to_python(self, value: Any) -> str:
        text = super().to_python(value)
        return checked(typed_values.certificates_from, text) if text else ""

    def prepare_value(self, value: Any) -> Any:
        return "" if value and "PRIVATE KEY" in value else value


class WordsField(forms.CharField):
    """This field takes a list of words, separated by commas or spaces."""

    widget = forms.TextInput(attrs={"class": "vLargeTextField"})

    def to_python(self, value: Any) -> Any:
        words = re.sub(r"\s*=\s*", "=", value or "").replace(",", " ").split()
        return list(dict.fromkeys(words))


class LabelsField(WordsField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(map("=".join, value.items())) if isinstance(value, dict) else value

    def to_python(self, value: Any) -> Any:
        words = super().to_python(value)
        labels = dict(checked(typed_values.label_from, word) for word in words)
        if len(labels) < len(words):
            raise ValidationError("A label can have only one value.")
        return labels


class NamespacesField(WordsField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        return [checked(typed_values.namespace_from, word) for word in super().to_python(value)]

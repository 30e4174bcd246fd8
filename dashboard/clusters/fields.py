"""These are the cluster form's fields, which take text as people paste it."""

import base64
import re
from contextlib import suppress
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding
from django import forms
from django.core.exceptions import ValidationError
from urllib3.util import parse_url

_LABEL = re.compile(r"([A-Za-z0-9][\w./-]{0,252})=([\w.-]{0,63})", re.ASCII)
_NAMESPACE = re.compile(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?")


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
        super().__init__(max_length=500, required=False, **options)
        self.schemes = schemes

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").rstrip("/")

    def validate(self, value: str) -> None:
        if not value:
            return
        if "@" in value:
            raise ValidationError("Leave the user and password out: a URL isn't kept secret.")
        with suppress(ValueError):
            url = parse_url(value)
            plain = url.query is None and url.fragment is None and not re.search(r"\s", value)
            if url.scheme in self.schemes and url.host and plain:
                return
        raise ValidationError(f"Write it as {self.schemes[0]}://host:port.")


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
        """Return plain PEM, given PEM or the base64 of it that kubeconfigs and Secrets hold."""
        text = super().to_python(value)
        if not text:
            return ""
        try:
            pem = text.encode() if "-----" in text else base64.b64decode(text)
            certificates = x509.load_pem_x509_certificates(pem)
        except ValueError:
            raise ValidationError("This isn't a certificate, in PEM or base64 of PEM.") from None
        return "".join(each.public_bytes(Encoding.PEM).decode() for each in certificates)

    def prepare_value(self, value: Any) -> Any:
        return "" if value and "PRIVATE KEY" in value else value


class WordsField(forms.CharField):
    """This field takes a list of words, separated by commas or spaces."""

    widget = forms.TextInput(attrs={"class": "vLargeTextField"})

    def words(self, value: Any, form: re.Pattern[str], what: str) -> list[str]:
        words = re.sub(r"\s*=\s*", "=", value or "").replace(",", " ").split()
        if wrong := [word for word in words if not form.fullmatch(word)]:
            raise ValidationError(f"“{wrong[0]}” isn't {what}.")
        return list(dict.fromkeys(words))


class LabelsField(WordsField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(map("=".join, value.items())) if isinstance(value, dict) else value

    def to_python(self, value: Any) -> Any:
        words = self.words(value, _LABEL, "a label like env=prod")
        labels = dict(word.split("=") for word in words)
        if len(labels) < len(words):
            raise ValidationError("A label can have only one value.")
        return labels


class NamespacesField(WordsField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        return self.words(value, _NAMESPACE, "a namespace's name")

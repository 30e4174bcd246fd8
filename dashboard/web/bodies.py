"""The API's write routes check a body with their page's form, and report its errors here."""

from django.forms import Form
from ninja.errors import ValidationError
from pydantic import BaseModel


class Refusal(BaseModel):
    """The request is sound, but can't be carried out as things stand."""

    detail: str


def bad_fields(place: tuple[str, ...], /, **messages: str) -> ValidationError:
    """Return the error for a 422. `place` is what ninja puts before a field's name in `loc`."""
    return ValidationError(
        [
            {"type": "value_error", "loc": [*place, name], "msg": message}
            for name, message in messages.items()
        ]
    )


def messages_of(form: Form) -> dict[str, str]:
    return {name: " ".join(map(str, errors)) for name, errors in form.errors.items()}

"""One schema checks the query parameters of a page, of its CSV and of its API route."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import wraps
from typing import Annotated, Any, Self, get_origin

from django.http import HttpRequest, QueryDict
from django.utils import timezone
from pydantic import BaseModel, BeforeValidator, ValidationError

MAX_VALUES = 200
_SECONDS = {"S": 1, "M": 60, "MIN": 60, "H": 3600, "D": 86_400}


class BadParameters(Exception):
    """The API answers this with a 422, and a page with a message beside each field."""

    def __init__(self, /, **messages: str) -> None:
        super().__init__(messages)
        self.messages = messages


def _time(value: Any) -> Any:
    """Read a time in any form that the pages show: exact, with a zone or not, or relative."""
    if not isinstance(value, str):
        return value
    text = value.strip().upper()
    try:
        if text == "NOW":
            return timezone.now()
        if age := re.fullmatch(r"(\d+) ?(S|MIN|M|H|D) AGO", text):
            return timezone.now() - timedelta(seconds=int(age[1]) * _SECONDS[age[2]])
        # In an address, an offset's + turns into a space unless it is escaped.
        text = re.sub(r"(:\d\d(?:\.\d+)?) +\+?(-?)(\d\d:\d\d)$", _with_offset, text)
        moment = datetime.fromisoformat(text.removesuffix("UTC").strip())
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ValueError("Write a time as 2026-03-01 14:00, 5 min ago or now") from None


def _with_offset(match: re.Match[str]) -> str:
    return f"{match[1]}{match[2] or '+'}{match[3]}"


def _none_if_now(value: Any) -> Any:
    return None if str(value).strip().lower() == "now" else value


Time = Annotated[datetime, BeforeValidator(_time)]
# A page's range that ends `now` has no end, so that the page stays live.
OpenEnd = Annotated[Time | None, BeforeValidator(_none_if_now)]


class Params(BaseModel):
    """A `list[...]` field may be repeated. An unknown parameter is an error, never ignored."""

    @classmethod
    def read(cls, query: QueryDict) -> Self:
        """Read a page's query string, in which a form's empty fields mean nothing."""
        cls.refuse_unknown(query)
        given: dict[str, Any] = {}
        for name, values in query.lists():
            if filled := [value for value in values if value]:
                given[name] = filled if cls._repeats(name) else filled[0]
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            messages = {
                str(each["loc"][0]): each["msg"].removeprefix("Value error, ").rstrip(".") + "."
                for each in error.errors()
            }
            raise BadParameters(**messages) from None

    @classmethod
    def refuse_unknown(cls, query: QueryDict) -> None:
        messages = {}
        for name, values in query.lists():
            if name not in cls.model_fields:
                messages[name] = "There is no such parameter."
            elif len(values) > (most := MAX_VALUES if cls._repeats(name) else 1):
                messages[name] = f"Give at most {most}." if most > 1 else "Give it only once."
            elif any("\0" in value for value in values):
                messages[name] = "A NUL character isn't allowed."
        if messages:
            raise BadParameters(**messages)

    @classmethod
    def _repeats(cls, name: str) -> bool:
        return get_origin(cls.model_fields[name].annotation) is list


def check_range(since: datetime | None, until: datetime | None) -> None:
    if since and until and until < since:
        raise BadParameters(until="This is before the start of the range.")


def checking_query(route: Callable[..., Any]) -> Callable[..., Any]:
    """Ninja validates the parameters that it knows; this refuses the others."""

    @wraps(route)
    def checked(request: HttpRequest, **arguments: Any) -> Any:
        params = next((it for it in arguments.values() if isinstance(it, Params)), Params())
        params.refuse_unknown(request.GET)
        return route(request, **arguments)

    return checked

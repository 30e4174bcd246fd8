"""These classes read and write the API's JSON."""

from typing import Any

import msgspec
from django.http import HttpRequest
from ninja.parser import Parser
from ninja.renderers import BaseRenderer


class ExactJSON(BaseRenderer):
    """Django's encoder cuts times to milliseconds, so one wouldn't match itself as `until`."""

    media_type = "application/json"

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        return msgspec.json.encode(data, enc_hook=str)


class StorableJSON(Parser):
    """JSON can spell half a surrogate pair, which could be neither stored nor quoted in a reply."""

    def parse_body(self, request: HttpRequest) -> dict[str, Any]:
        body = super().parse_body(request)
        msgspec.json.encode(body)  # Ninja answers any error here with a 400.
        return body

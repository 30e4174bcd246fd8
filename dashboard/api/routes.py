"""This module builds the JSON API from each subject's router."""

from typing import Any

import msgspec
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI, Swagger
from ninja.renderers import BaseRenderer

from dashboard.access.guards import API_AUTH, api_login_required
from dashboard.web.discovery import subject_modules
from dashboard.web.params import BadParameters, checking_query


class ExactJSON(BaseRenderer):
    """Django's encoder cuts times to milliseconds, so one wouldn't match itself as `until`."""

    media_type = "application/json"

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        return msgspec.json.encode(data, enc_hook=str)


class LocalDocs(Swagger):
    """With the scripts that ninja ships, and not a CDN's."""

    template_cdn = str(settings.NINJA_FOLDER / "templates" / Swagger.template)


api = NinjaAPI(
    docs=LocalDocs(),
    renderer=ExactJSON(),
    title="Watchkeeper",
    version="1",
    description="Send `Authorization: Bearer <token>`. `watchkeeper token USER` makes one.",
    auth=API_AUTH,
    docs_decorator=api_login_required,
    urls_namespace="api",
)
api.add_decorator(checking_query, mode="operation")
api.add_router("clusters", "dashboard.clusters.api.router")
api.add_router("findings", "dashboard.findings.api.router")
for _, module in subject_modules("api"):
    api.add_router(module.PATH, module.router)


@api.exception_handler(BadParameters)
def bad_parameters(request: HttpRequest, error: BadParameters) -> HttpResponse:
    detail = [
        {"type": "value_error", "loc": ["query", name], "msg": message}
        for name, message in error.messages.items()
    ]
    return api.create_response(request, {"detail": detail}, status=422)

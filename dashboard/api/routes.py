"""This module builds the JSON API from each subject's routers."""

from django.http import HttpRequest, HttpResponse

from dashboard.access.guards import API_AUTH, api_login_required
from dashboard.api.formats import ExactJSON, StorableJSON
from dashboard.api.openapi import DocumentedAPI, LocalDocs
from dashboard.web.discovery import subject_modules
from dashboard.web.params import BadParameters, checking_query

api = DocumentedAPI(
    docs=LocalDocs(),
    renderer=ExactJSON(),
    parser=StorableJSON(),
    title="Watchkeeper",
    version="1",
    description="Send `Authorization: Bearer <token>`. `watchkeeper token USER` makes one that "
    "reads. With `--write`, an operator's token may also POST.",
    auth=API_AUTH,
    docs_decorator=api_login_required,
    urls_namespace="api",
)
api.add_decorator(checking_query, mode="operation")
api.add_router("clusters", "dashboard.clusters.api.router")
api.add_router("findings", "dashboard.findings.api.router")
api.add_router("uploads", "dashboard.files.api.router")
api.add_router("changes", "dashboard.timeline.api.router")
for _, module in subject_modules("api"):
    for path, router in module.ROUTERS.items():
        api.add_router(path, router)


@api.exception_handler(BadParameters)
def bad_parameters(request: HttpRequest, error: BadParameters) -> HttpResponse:
    detail = [
        {"type": "value_error", "loc": ["query", name], "msg": message}
        for name, message in error.messages.items()
    ]
    return api.create_response(request, {"detail": detail}, status=422)

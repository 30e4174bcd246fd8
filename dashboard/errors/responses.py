"""A failure is told as a page to a browser, as JSON to the API, and as plain text to htmx."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from dashboard.errors.failures import Failure


def failure_response(
    failure: Failure, path: str, *, for_htmx: bool, request: HttpRequest | None = None
) -> HttpResponse:
    """Without a `request`, the page has no navigation and needs no database."""
    if path.startswith("/api/"):
        return JsonResponse({"detail": f"{failure.title}. {failure.advice}"}, status=failure.status)
    if for_htmx:
        text = f"{failure.title}. {failure.advice}"
        return HttpResponse(text, "text/plain; charset=utf-8", status=failure.status)
    page = render_to_string("error.html", {"failure": failure}, request)
    return HttpResponse(page, status=failure.status)

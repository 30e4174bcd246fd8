"""Django calls these views and this middleware in place of its own error pages."""

from collections.abc import Callable

from django.contrib import messages
from django.core import exceptions
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed, HttpResponseRedirect
from django.urls import reverse
from django.utils.http import urlencode

from dashboard.access.redirects import local_path
from dashboard.errors import failures
from dashboard.errors.failures import Failure
from dashboard.errors.responses import failure_response

View = Callable[[HttpRequest], HttpResponse]

_BAD_REQUESTS: dict[type[Exception], Failure] = {
    exceptions.DisallowedHost: failures.UNKNOWN_HOST,
    exceptions.RequestDataTooBig: failures.TOO_MUCH_TEXT,
    exceptions.TooManyFieldsSent: failures.TOO_MANY_FIELDS,
    exceptions.TooManyFilesSent: failures.TOO_MANY_FILES,
}


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    # Reading the request's host or parameters could raise the same error again.
    return _explain(request, _BAD_REQUESTS.get(type(exception), failures.MALFORMED), anonymous=True)


def not_allowed(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _explain(request, failures.NOT_ALLOWED)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _explain(request, failures.NOT_FOUND)


def server_error(request: HttpRequest) -> HttpResponse:
    # The database may be what failed.
    return _explain(request, failures.SERVER_ERROR, anonymous=True)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    if reason.startswith(("Origin", "Referer")):
        return _explain(request, failures.FOREIGN_FORM)
    if request.resolver_match and request.resolver_match.url_name == "login":
        return _after_outdated_sign_in(request)
    return _explain(request, failures.OUTDATED_FORM)


def explain_wrong_method(get_response: View) -> View:
    """Django has no handler for a 405, so this middleware replaces its empty response."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if not isinstance(response, HttpResponseNotAllowed):
            return response
        explained = _explain(request, failures.WRONG_METHOD)
        explained["Allow"] = response["Allow"]
        return explained

    return middleware


def _after_outdated_sign_in(request: HttpRequest) -> HttpResponse:
    """Signing in outdates the form in every other tab. What that form sent is not acted on."""
    wanted = local_path(request.POST.get("next", ""))
    if request.user.is_authenticated:
        messages.info(request, f"You are already signed in, as {request.user}.")
        return HttpResponseRedirect(wanted)
    # A message would need a cookie, and blocked cookies are one way to get here.
    query = urlencode({"next": wanted, "outdated": "yes"})
    return HttpResponseRedirect(f"{reverse('login')}?{query}")


def _explain(request: HttpRequest, failure: Failure, *, anonymous: bool = False) -> HttpResponse:
    for_htmx = "HX-Request" in request.headers
    return failure_response(
        failure, request.path, for_htmx=for_htmx, request=None if anonymous else request
    )

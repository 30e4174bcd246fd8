"""Every page needs a login, and every API route a token or a login."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import permission_required
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse
from django_htmx.http import HttpResponseClientRefresh
from ninja.security import HttpBearer, django_auth

from dashboard.access.models import Token, User

operator_required = permission_required("clusters.operate", raise_exception=True)


class LoginRequired(LoginRequiredMiddleware):
    def process_view(self, request: HttpRequest, *view: Any) -> Any:
        if request.resolver_match and request.resolver_match.namespace == "api":
            return None  # the API answers 401 itself
        response = super().process_view(request, *view)
        # htmx would put the sign-in page inside a table, so it is told to reload the page.
        return (
            HttpResponseClientRefresh()
            if response and "HX-Request" in request.headers
            else response
        )


class BearerToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if user := Token.owner_of(token):
            request.user = user
        return user


API_AUTH = [BearerToken(), django_auth]


def api_login_required(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.user.is_authenticated or BearerToken()(request):
            return view(request, *args, **kwargs)
        return HttpResponse("Sign in at /login/, or send a token.\n", "text/plain", status=401)

    return guarded

"""Every page needs a login, and every API route a token or a login.

An API request that isn't a read also needs an operator, so no route has to check that itself.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import permission_required
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse
from django_htmx.http import HttpResponseClientRefresh
from ninja import security
from ninja.errors import AuthorizationError

from dashboard.access.models import Token, User

operator_required = permission_required("clusters.operate", raise_exception=True)

NOT_AN_OPERATOR = "Only an operator may do that. An admin can give your user the right."
READ_ONLY = "This token is read-only. `watchkeeper token USER --write` makes one that may write."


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


def token_in(authorization: str) -> Token | None:
    """Return the valid token that this `Authorization` header holds, if there is one."""
    scheme, _, secret = authorization.partition(" ")
    return Token.find(secret.strip()) if scheme.lower() == "bearer" else None


def _use_token(request: HttpRequest) -> Token | None:
    if token := token_in(request.headers.get("Authorization", "")):
        token.note_use()
        request.user = token.user
    return token


def _permitted(request: HttpRequest, user: User, *, may_write: bool) -> User:
    if request.method not in ("GET", "HEAD"):
        if not user.is_operator:
            raise AuthorizationError(message=NOT_AN_OPERATOR)
        if not may_write:
            raise AuthorizationError(message=READ_ONLY)
    return user


class BearerToken(security.base.AuthBase):
    openapi_type, openapi_scheme = "http", "bearer"

    def __call__(self, request: HttpRequest) -> User | None:
        token = _use_token(request)
        return _permitted(request, token.user, may_write=token.may_write) if token else None


class SessionAuth(security.SessionAuth):
    def __call__(self, request: HttpRequest) -> User | None:
        """Ninja checks for a CSRF token first, which would turn a stranger's 401 into a 403."""
        user = request.user.is_authenticated and super().__call__(request)
        return _permitted(request, user, may_write=True) if user else None


API_AUTH = [BearerToken(), SessionAuth()]


def api_login_required(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.user.is_authenticated or _use_token(request):
            return view(request, *args, **kwargs)
        return HttpResponse("Sign in at /login/, or send a token.\n", "text/plain", status=401)

    return guarded

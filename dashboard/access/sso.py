"""Single sign-on by OpenID Connect: the authorization code flow, with PKCE."""

import hashlib
import logging
import re
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import Group
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from collectors.formats.decoding import dig
from dashboard.access.models import User

log = logging.getLogger(__name__)

SESSION = timedelta(hours=12)  # groups are read at sign-in, so this is how stale they can get
_FAILED = "Single sign-on failed. Try again; the server's log has the cause."


@login_not_required
def start(request: HttpRequest) -> HttpResponse:
    _require_sso()
    wanted = request.GET.get("next", "")
    request.session["after_sso"] = wanted if url_has_allowed_host_and_scheme(wanted, None) else "/"
    back = request.build_absolute_uri(reverse("sso-callback"))
    try:
        response: HttpResponse = _provider().authorize_redirect(request, back)
    except Exception as error:  # Authlib passes on those of requests, and of its JOSE library
        return _refuse(request, _FAILED, repr(error))
    return response


@login_not_required
def callback(request: HttpRequest) -> HttpResponse:
    _require_sso()
    try:
        claims = _claims(request)
    except Exception as error:
        return _refuse(request, _FAILED, repr(error))
    groups = _groups_in(claims)
    allowed = settings.OIDC_ALLOWED_GROUPS
    admitted = not allowed or not groups.isdisjoint([*allowed, *settings.OIDC_ADMIN_GROUPS])
    user = _update_user(claims, groups, admitted)
    if user is None or not admitted or not user.is_active:
        cause = f"{claims['sub']} is in no allowed group, or is deactivated"
        return _refuse(request, "Your account may not use Watchkeeper. Ask an admin.", cause)
    wanted = request.session.pop("after_sso", "/")
    auth.login(request, user, "django.contrib.auth.backends.ModelBackend")
    request.session.set_expiry(SESSION)
    return redirect(wanted if wanted.startswith("/") else "/")


def _require_sso() -> None:
    if not settings.OIDC_ISSUER:
        raise Http404


def _provider() -> Any:
    from authlib.integrations.django_client import OAuth  # the `oidc` extra

    return OAuth().register(
        "sso",
        client_id=settings.OIDC_CLIENT_ID,
        client_secret=settings.OIDC_CLIENT_SECRET or None,
        server_metadata_url=f"{settings.OIDC_ISSUER}/.well-known/openid-configuration",
        client_kwargs={
            "scope": " ".join(dict.fromkeys(["openid", *settings.OIDC_SCOPES])),
            "code_challenge_method": "S256",
            "default_timeout": 10,
        },
    )


def _claims(request: HttpRequest) -> Mapping[str, Any]:
    """The ID token's, once verified. Some providers tell the groups only when asked."""
    provider = _provider()
    token = provider.authorize_access_token(request)
    claims = dict(token["userinfo"])
    if _groups_claim(claims) is None and "userinfo_endpoint" in provider.server_metadata:
        return {**provider.userinfo(token=token), **claims}
    return claims


def _groups_claim(claims: Mapping[str, Any]) -> object:
    """Its name may be a URL, with dots in it, or a path such as realm_access.roles."""
    name = settings.OIDC_GROUPS_CLAIM
    return claims.get(name, dig(claims, *name.split(".")))


def _groups_in(claims: Mapping[str, Any]) -> set[str]:
    claim = _groups_claim(claims)
    names = claim if isinstance(claim, list) else [claim]
    return {name for name in names if isinstance(name, str)}


@transaction.atomic
def _update_user(claims: Mapping[str, Any], groups: set[str], admitted: bool) -> User | None:
    """Found by issuer and subject alone: a name or an address never opens another's account."""
    identity = hashlib.sha256(f"{claims['iss']} {claims['sub']}".encode()).hexdigest()
    user = User.objects.filter(sso_identity=identity).first()
    if user is None:
        if not admitted:
            return None
        user = User(username=_free_name(claims, identity), sso_identity=identity)
        user.set_unusable_password()
    user.email = str(claims.get("email") or "")[:254]
    if settings.OIDC_ADMIN_GROUPS:
        user.is_superuser = not groups.isdisjoint(settings.OIDC_ADMIN_GROUPS)
    user.save()
    user.groups.set(group for group in Group.objects.all() if group.name in groups)
    if not admitted:
        user.tokens.all().delete()
    return user


def _free_name(claims: Mapping[str, Any], identity: str) -> str:
    given = claims.get("preferred_username") or claims.get("email") or claims["sub"]
    name = re.sub(r"[^\w.@+-]", "-", str(given))[:140]
    return f"{name}-{identity[:8]}" if User.objects.filter(username__iexact=name).exists() else name


def _refuse(request: HttpRequest, message: str, cause: str) -> HttpResponse:
    log.warning("Single sign-on was refused: %s", cause)
    messages.error(request, message)
    return redirect("login")

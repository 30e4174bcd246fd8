"""This module talks to the OpenID provider, and reads who signed in from its claims."""

import hashlib
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from collectors.formats.decoding import dig

log = logging.getLogger(__name__)

Claims = Mapping[str, Any]

_TOO_MANY_GROUPS = (
    "The provider left your groups out, as there are too many. An admin can have it send app "
    "roles instead, or only the groups that are assigned to this app."
)
_USERINFO_FAILED = "The provider didn't answer when it was asked for your groups. Try again later."


@dataclass(frozen=True)
class Identity:
    """This is who the provider says has signed in."""

    claims: Claims
    groups: frozenset[str] = frozenset()
    # If this is set, the groups aren't known, which isn't the same as having none.
    why_groups_unknown: str = ""

    @property
    def digest(self) -> str:
        return hashlib.sha256(f"{self.claims['iss']} {self.claims['sub']}".encode()).hexdigest()


def redirect_to_provider(request: HttpRequest, callback_url: str) -> HttpResponse:
    response: HttpResponse = _provider().authorize_redirect(request, callback_url)
    return response


def identity_from(callback: HttpRequest) -> Identity:
    """Redeem the callback's code, and verify the ID token that it gives."""
    provider = _provider()
    token = provider.authorize_access_token(callback)
    claims, why_unknown = dict(token["userinfo"]), ""
    # Some providers tell the groups only when they are asked.
    if _groups_claim(claims) is None and "userinfo_endpoint" in provider.server_metadata:
        try:
            claims = {**provider.userinfo(token=token), **claims}
        except Exception as error:  # Authlib passes on the errors of the libraries under it
            log.warning("The provider's userinfo couldn't be read: %r", error)
            why_unknown = _USERINFO_FAILED
    if (claim := _groups_claim(claims)) is None:
        overage = _TOO_MANY_GROUPS if _has_too_many_groups(claims) else ""
        return Identity(claims, why_groups_unknown=overage or why_unknown)
    names = claim if isinstance(claim, list) else [claim]
    return Identity(claims, frozenset(name for name in names if isinstance(name, str)))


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


def _groups_claim(claims: Claims) -> object:
    """The claim's name may be a URL, with dots in it, or a path such as realm_access.roles."""
    name = settings.OIDC_GROUPS_CLAIM
    return claims.get(name, dig(claims, *name.split(".")))


def _has_too_many_groups(claims: Claims) -> bool:
    """Past 200 groups, Microsoft Entra ID sends one of these two claims in place of `groups`."""
    name = settings.OIDC_GROUPS_CLAIM
    is_elsewhere = dig(claims, "_claim_names", name) is not None
    return is_elsewhere or (name == "groups" and bool(claims.get("hasgroups")))

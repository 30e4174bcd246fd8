"""This module decides whether someone who signed on gets in, and updates their user."""

import re

from django.conf import settings
from django.contrib.auth.models import Group
from django.db import transaction
from django.db.models import Q

from dashboard.access.models import User
from dashboard.access.sso.provider import Identity

_NOT_ALLOWED = "Your account may not use Watchkeeper. Ask an admin."


class NotAdmitted(Exception):
    """The message is for the person who was refused."""


def admit(identity: Identity) -> User:
    """Return the user, found by issuer and subject: a name never opens another's account."""
    user = User.objects.filter(sso_identity=identity.digest).first()
    if identity.why_groups_unknown and _groups_decide_access(user):
        raise NotAdmitted(identity.why_groups_unknown)
    is_allowed = _is_allowed(identity.groups)
    if user is None and is_allowed:
        user = _new_user(identity)
    if user is not None:
        _update(user, identity, is_allowed)
    if user is None or not is_allowed or not user.is_active:
        raise NotAdmitted(_NOT_ALLOWED)
    return user


def _groups_decide_access(user: User | None) -> bool:
    """Rights that came from the groups of an earlier sign-in must be confirmed too."""
    if settings.OIDC_ALLOWED_GROUPS or settings.OIDC_ADMIN_GROUPS:
        return True
    gives_rights = Q(permissions__isnull=False) | Q(clusters__isnull=False)
    return user is not None and user.groups.filter(gives_rights).exists()


def _is_allowed(groups: frozenset[str]) -> bool:
    allowed = settings.OIDC_ALLOWED_GROUPS
    return not allowed or not groups.isdisjoint([*allowed, *settings.OIDC_ADMIN_GROUPS])


def _new_user(identity: Identity) -> User:
    claims = identity.claims
    given = claims.get("preferred_username") or claims.get("email") or claims["sub"]
    name = re.sub(r"[^\w.@+-]", "-", str(given))[:140]
    if User.objects.filter(username__iexact=name).exists():
        name = f"{name}-{identity.digest[:8]}"
    user = User(username=name, sso_identity=identity.digest, email=_email(identity))
    user.set_unusable_password()
    user.save()
    return user


@transaction.atomic
def _update(user: User, identity: Identity, is_allowed: bool) -> None:
    if identity.why_groups_unknown:
        return
    user.email = _email(identity)
    if settings.OIDC_ADMIN_GROUPS:
        user.is_superuser = not identity.groups.isdisjoint(settings.OIDC_ADMIN_GROUPS)
    user.save()
    user.groups.set(group for group in Group.objects.all() if group.name in identity.groups)
    if not is_allowed:
        user.tokens.all().delete()


def _email(identity: Identity) -> str:
    return str(identity.claims.get("email") or "")[:254]

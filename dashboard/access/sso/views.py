"""These two views send a browser to the OpenID provider, and sign it in when it returns."""

import logging
from datetime import timedelta

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.urls import reverse

from dashboard.access.redirects import local_path
from dashboard.access.sso import provider
from dashboard.access.sso.admission import NotAdmitted, admit

log = logging.getLogger(__name__)

# Groups are read at sign-in, so this is also how stale they can get.
SESSION_LENGTH = timedelta(hours=12)
_FAILED = "Single sign-on failed. Try again; the server's log has the cause."


@login_not_required
def start(request: HttpRequest) -> HttpResponse:
    _require_sso()
    request.session["after_sso"] = local_path(request.GET.get("next", ""))
    callback_url = request.build_absolute_uri(reverse("sso-callback"))
    try:
        return provider.redirect_to_provider(request, callback_url)
    except Exception as error:  # Authlib passes on the errors of the libraries under it
        return _refuse(request, _FAILED, repr(error))


@login_not_required
def callback(request: HttpRequest) -> HttpResponse:
    _require_sso()
    try:
        identity = provider.identity_from(request)
    except Exception as error:
        return _refuse(request, _FAILED, repr(error))
    try:
        user = admit(identity)
    except NotAdmitted as refusal:
        cause = identity.why_groups_unknown or "It is in no allowed group, or is deactivated."
        return _refuse(request, str(refusal), f"{identity.claims['sub']}: {cause}")
    wanted = request.session.pop("after_sso", "/")
    auth.login(request, user, "django.contrib.auth.backends.ModelBackend")
    request.session.set_expiry(SESSION_LENGTH)
    if identity.why_groups_unknown:
        messages.warning(request, f"No group's rights apply. {identity.why_groups_unknown}")
    return HttpResponseRedirect(wanted)


def _require_sso() -> None:
    if not settings.OIDC_ISSUER:
        raise Http404


def _refuse(request: HttpRequest, message: str, cause: str) -> HttpResponse:
    log.warning("Single sign-on was refused: %s", cause)
    messages.error(request, message)
    return redirect("login")

"""These views sign a user in with a password, and let them change it."""

from typing import Any

from django.conf import settings
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.views import LoginView, PasswordChangeView
from django.contrib.messages.views import SuccessMessageMixin


class SignIn(LoginView):
    template_name = "access/login.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(has_sso=bool(settings.OIDC_ISSUER), **kwargs)


class ChangePassword(SuccessMessageMixin[PasswordChangeForm], PasswordChangeView):
    template_name = "access/password.html"
    success_url = "/"
    success_message = "Your password was changed."

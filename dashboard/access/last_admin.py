"""These forms refuse a change that would leave no admin who can sign in."""

from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.contrib.auth.forms import AdminPasswordChangeForm, UserChangeForm

from dashboard.access.models import User

LAST_ADMIN = "This is the only admin who can sign in. Make another user an admin first."


def are_the_last_admins(users: Iterable[User]) -> bool:
    """Return whether these users include every admin who can sign in, and there is one."""
    admins = User.objects.filter(is_superuser=True, is_active=True)
    able = {user.pk for user in admins if user.has_usable_password() or _can_sign_on(user)}
    return bool(able) and able <= {user.pk for user in users}


def _can_sign_on(user: User) -> bool:
    return bool(user.sso_identity and settings.OIDC_ISSUER)


class UserForm(UserChangeForm[User]):
    def clean(self) -> dict[str, Any]:
        super().clean()
        for name in ("is_active", "is_superuser"):
            if not self.cleaned_data[name] and are_the_last_admins([self.instance]):
                self.add_error(name, LAST_ADMIN)
        return self.cleaned_data


class PasswordForm(AdminPasswordChangeForm):  # type: ignore[type-arg]
    """The admin's password form can also switch a user's password off."""

    def clean(self) -> dict[str, Any]:
        super().clean()
        loses_access = not self.cleaned_data["set_usable_password"] and not _can_sign_on(self.user)
        if loses_access and are_the_last_admins([self.user]):
            self.add_error("usable_password", LAST_ADMIN)
        return self.cleaned_data

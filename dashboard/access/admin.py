from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.http import HttpRequest

from dashboard.access.models import Token, User


class UserAdmin(auth_admin.UserAdmin[User]):
    list_display = ["username", "email", "is_superuser", "is_active", "last_login"]


class TokenAdmin(admin.ModelAdmin[Token]):
    """`watchkeeper token` makes them. Deleting one here revokes it."""

    list_display = ["__str__", "user", "created_at", "expires_at", "last_used_at"]
    readonly_fields = ["user", "created_at", "last_used_at"]
    list_filter = ["user"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

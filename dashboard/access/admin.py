"""The admin manages users, groups, API tokens and lockouts with these classes."""

from typing import Any

from axes.admin import AccessAttemptAdmin
from axes.models import AccessAttempt
from django import forms
from django.apps import apps
from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, Permission
from django.http import HttpRequest

from collectors.clusters.models import Cluster
from dashboard.access.last_admin import PasswordForm, UserForm, are_the_last_admins
from dashboard.access.models import Token, User

apps.get_app_config("axes").verbose_name = "Failed sign-ins"
admin.site.register(AccessAttempt, AccessAttemptAdmin)
admin.site.unregister(Group)


@admin.register(User)
class UserAdmin(auth_admin.UserAdmin[User]):
    form = UserForm
    change_password_form = PasswordForm
    list_display = ["username", "email", "is_superuser", "is_active", "last_login"]
    list_filter = ["is_superuser", "is_active", "groups"]
    readonly_fields = ["last_login"]
    fieldsets = [
        (None, {"fields": ["username", "password", "email", "last_login"]}),
        ("Rights", {"fields": ["is_active", "is_superuser", "groups"]}),
    ]

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        listed, counts, needed, protected = super().get_deleted_objects(objs, request)
        if are_the_last_admins(objs):
            protected = [*protected, "The only admin who can sign in. Make another admin first."]
        return listed, counts, needed, protected


class GroupForm(forms.ModelForm[Group]):
    operate = forms.BooleanField(
        required=False, label="Operators", help_text="Its members may poll, upload and waive."
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial["operate"] = self.instance.permissions.filter(codename="operate").exists()


@admin.register(Group)
class GroupAdmin(admin.ModelAdmin[Group]):
    form = GroupForm
    fields = ["name", "operate"]
    search_fields = ordering = ["name"]

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        operate = Permission.objects.filter(codename="operate")
        form.instance.permissions.set(operate if form.cleaned_data["operate"] else [])

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """A cluster that lost its last group would be open to everyone."""
        listed, counts, needed, _ = super().get_deleted_objects(objs, request)
        limited = Cluster.objects.filter(groups__in=objs).distinct()
        return listed, counts, needed, [f"The limit on cluster {cluster}" for cluster in limited]


@admin.register(Token)
class TokenAdmin(admin.ModelAdmin[Token]):
    """Tokens are made by `watchkeeper token`. Deleting one here revokes it."""

    list_display = ["__str__", "user", "may_write", "created_at", "expires_at", "last_used_at"]
    readonly_fields = ["user", "may_write", "created_at", "last_used_at"]
    list_filter = ["may_write", "user"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

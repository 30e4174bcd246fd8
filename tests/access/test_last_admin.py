import pytest

from dashboard.access.models import User

USERS = "/admin/dashboard/user/"
CHANGES = {
    "untick superuser": ("{}/change/", {"username": "admin", "is_active": "on"}),
    "deactivate": ("{}/change/", {"username": "admin", "is_superuser": "on"}),
    "switch the password off": ("{}/password/", {"usable_password": "false", "unset-password": 1}),
    "delete": ("{}/delete/", {"post": "yes"}),
    "delete from the list": ("", {"action": "delete_selected", "post": "yes"}),
}


def is_still_admin():
    user = User.objects.filter(username="admin", is_active=True, is_staff=True).first()
    return user is not None and user.is_superuser and user.has_usable_password()


@pytest.mark.parametrize("change", CHANGES)
def test_an_admin_steps_down_only_if_another_can_sign_in(admin_client, admin_user, change):
    def submit():
        path, data = CHANGES[change]
        data = {**data, "_selected_action": admin_user.pk}
        return admin_client.post(USERS + path.format(admin_user.pk), data)

    User.objects.create_user("viewer", password="password")
    User.objects.create_superuser("has-no-password")
    User.objects.create_superuser("inactive", password="password", is_active=False)
    assert "only admin who can sign in" in submit().text
    assert is_still_admin()
    User.objects.filter(username="inactive").update(is_active=True)
    submit()
    assert not is_still_admin()


def test_all_the_admins_cannot_be_deleted_at_once(admin_client, admin_user):
    chosen = [admin_user.pk, User.objects.create_superuser("other", password="password").pk]
    admin_client.post(USERS, {**CHANGES["delete from the list"][1], "_selected_action": chosen})
    assert User.objects.count() == 2


def test_the_only_admin_can_make_other_changes(admin_client, admin_user):
    rights = {"is_active": "on", "is_superuser": "on"}
    admin_client.post(f"{USERS}{admin_user.pk}/change/", {"username": "root", **rights})
    new = dict.fromkeys(["password1", "password2"], "a different passphrase")
    admin_client.post(f"{USERS}{admin_user.pk}/password/", {"usable_password": "true", **new})
    assert User.objects.get(username="root", is_staff=True).check_password(new["password1"])

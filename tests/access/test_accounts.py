from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import Group
from django.test import Client
from django.utils import timezone

from collectors.clusters.models import Cluster
from dashboard.access.models import Token, User

PASSWORD = "correct horse battery"


@pytest.fixture
def vera(db):
    return User.objects.create_user("vera", password=PASSWORD)


def clusters_for(token):
    response = Client().get("/api/v1/clusters", headers={"Authorization": f"Bearer {token}"})
    return [it["name"] for it in response.json()["items"]] if response.status_code == 200 else 401


def sign_in(password, username="vera", url="/login/", **extra):
    return Client().post(url, {"username": username, "password": password}, **extra)


def test_a_token_has_the_rights_that_its_user_has_now(vera):
    team, token = Group.objects.create(name="team"), Token.issue(vera)
    Cluster.objects.create(name="open")
    Cluster.objects.create(name="limited").groups.add(team, Group.objects.create(name="other"))
    assert clusters_for(token) == ["open"]
    vera.groups.set(Group.objects.all())
    assert clusters_for(token) == ["limited", "open"]
    User.objects.update(is_active=False)
    assert clusters_for(token) == 401


def test_a_token_is_stored_only_as_a_hash(vera):
    token = Token.issue(vera)
    assert token[9:] not in str(list(Token.objects.values()))
    assert clusters_for(Token.objects.get().digest) == 401


def test_a_token_expires(vera):
    assert clusters_for(Token.issue(vera, timezone.now() + timedelta(minutes=1))) == []
    assert clusters_for(Token.issue(vera, timezone.now())) == 401


def test_a_token_is_revoked_in_the_admin(vera, admin_client):
    token = Token.issue(vera)
    admin_client.post(f"/admin/dashboard/token/{Token.objects.get().pk}/delete/", {"post": "yes"})
    assert clusters_for(token) == 401


@pytest.mark.parametrize("url", ["/login/", "/admin/login/"])
def test_five_wrong_passwords_stop_a_name_for_a_while(vera, admin_user, url):
    forwarded = ({"X-Forwarded-For": f"192.0.2.{number}"} for number in range(5))
    statuses = [sign_in("wrong", url=url, headers=each).status_code for each in forwarded]
    assert statuses == [200, 200, 200, 200, 429]
    assert "stopped for 15 min" in sign_in(PASSWORD).text
    assert sign_in("password", "admin").status_code == 302
    AccessAttempt.objects.update(attempt_time=timezone.now() - timedelta(minutes=16))
    assert sign_in(PASSWORD).status_code == 302


def test_an_admin_lifts_the_stop(vera, admin_client):
    for _ in range(5):
        sign_in("wrong")
    attempt = AccessAttempt.objects.get()
    admin_client.post(f"/admin/axes/accessattempt/{attempt.pk}/delete/", {"post": "yes"})
    assert sign_in(PASSWORD).status_code == 302


def test_a_wrong_password_is_neither_logged_nor_stored(vera, caplog):
    sign_in("nearly the password")
    assert "vera" in caplog.text
    assert "nearly" not in caplog.text + str(list(AccessAttempt.objects.values()))


def test_a_viewer_can_change_their_own_password(vera, client):
    client.force_login(vera)
    new = "a different passphrase"
    client.post(
        "/password/", {"old_password": PASSWORD, "new_password1": new, "new_password2": new}
    )
    assert sign_in(new).status_code == 302


def test_an_admin_makes_a_group_of_operators_with_one_checkbox(vera, admin_client):
    admin_client.post("/admin/auth/group/add/", {"name": "sre", "operate": "on"})
    group = Group.objects.get(name="sre")
    vera.groups.add(group)
    assert User.objects.get(pk=vera.pk).is_operator
    assert " checked" in admin_client.get(f"/admin/auth/group/{group.pk}/change/").text
    admin_client.post(f"/admin/auth/group/{group.pk}/change/", {"name": "sre"})
    assert not User.objects.get(pk=vera.pk).is_operator


def test_deleting_a_group_cannot_open_a_cluster_to_everyone(admin_client):
    team = Group.objects.create(name="team")
    Cluster.objects.create(name="limited").groups.add(team)
    one = admin_client.post(f"/admin/auth/group/{team.pk}/delete/", {"post": "yes"})
    chosen = {"action": "delete_selected", "_selected_action": team.pk, "post": "yes"}
    for response in one, admin_client.post("/admin/auth/group/", chosen):
        assert "The limit on cluster limited" in response.text
    team.clusters.clear()
    admin_client.post(f"/admin/auth/group/{team.pk}/delete/", {"post": "yes"})
    assert not Group.objects.exists()


@pytest.mark.parametrize("url", ["/", "/admin/", "/api/v1/docs", "/missing/"])
def test_pages_allow_nothing_inline_or_from_another_host(admin_client, url):
    policy = admin_client.get(url)["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert set(policy.replace(";", "").split()) <= {
        *("default-src", "img-src", "base-uri", "object-src", "frame-ancestors", "form-action"),
        *("'self'", "'none'", "data:"),
    }

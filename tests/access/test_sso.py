from contextlib import closing

import pytest
import urllib3
from django.contrib.auth import get_user
from django.contrib.auth.models import Group
from django.test import Client
from playwright.sync_api import expect

from collectors.clusters.models import Cluster
from dashboard.access.models import Token, User
from tests.access.provider import CLIENT, OTHER_KEY, SECRET, Provider


@pytest.fixture
def provider(db, settings):
    with closing(Provider()) as provider:
        settings.OIDC_ISSUER = provider.url
        settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = CLIENT, SECRET
        provider.claims = {"sub": "u-1", "preferred_username": "vera", "groups": []}
        yield provider


def way_back(client, wanted="/"):
    there = client.get("/login/sso/", {"next": wanted})["Location"]
    return urllib3.request("GET", there, redirect=False).headers["Location"]


def sign_on(provider, **claims):
    provider.claims |= claims
    client = Client()
    client.get(way_back(client))
    return get_user(client)


def test_a_browser_signs_on_and_sees_its_groups_clusters(provider, page):
    for name in "east", "west":
        Cluster.objects.create(name=name).groups.add(Group.objects.create(name=f"{name}-team"))
    provider.claims["groups"] = ["east-team"]
    page.get_by_role("button", name="Sign out").click()
    page.goto("/?sort=cluster")
    page.get_by_role("link", name="Use single sign-on").click()
    expect(page.get_by_role("link", name="east", exact=True)).to_be_visible()
    expect(page.get_by_role("link", name="west", exact=True)).to_have_count(0)
    assert page.url.endswith("/?sort=cluster")


def test_groups_and_admin_rights_follow_the_claim_at_each_sign_in(provider, settings):
    settings.OIDC_ADMIN_GROUPS = ["platform"]
    team = Group.objects.create(name="team")
    user = sign_on(provider, groups=["team", "platform", "unknown-here"])
    assert (user.username, user.is_superuser, user.is_staff) == ("vera", True, True)
    assert list(user.groups.all()) == list(Group.objects.all()) == [team]
    again = sign_on(provider, groups=[], preferred_username="renamed")
    assert (again.pk, again.is_superuser, again.groups.count()) == (user.pk, False, 0)


@pytest.mark.parametrize(
    ("name", "claims", "userinfo"),
    [
        ("roles", {"roles": "team"}, {}),
        ("realm_access.roles", {"realm_access": {"roles": ["team", 7]}}, {}),
        ("https://example.com/groups", {"https://example.com/groups": ["team"]}, {}),
        ("roles", {}, {"roles": ["team"]}),
    ],
)
def test_groups_are_read_as_providers_give_them(provider, settings, name, claims, userinfo):
    settings.OIDC_GROUPS_CLAIM, provider.userinfo = name, userinfo
    team = Group.objects.create(name="team")
    assert list(sign_on(provider, **claims).groups.all()) == [team]


def test_a_name_or_an_address_never_opens_a_local_account(provider, admin_user):
    user = sign_on(provider, preferred_username="admin", email=admin_user.email)
    assert user.username.startswith("admin-")
    assert not user.is_superuser
    assert not user.has_usable_password()


def test_only_the_allowed_groups_get_in_and_leaving_them_revokes_tokens(provider, settings):
    settings.OIDC_ALLOWED_GROUPS = ["staff"]
    assert sign_on(provider, groups=["guests"]).is_anonymous
    assert not User.objects.exists()
    token = Token.issue(sign_on(provider, groups=["staff"]))
    assert sign_on(provider, groups=[]).is_anonymous
    assert Token.owner_of(token) is None


def test_a_deactivated_user_stays_out(provider):
    sign_on(provider)
    User.objects.update(is_active=False)
    client = Client()
    assert "may not use Watchkeeper" in client.get(way_back(client), follow=True).text


@pytest.mark.parametrize(
    "claims", [{"aud": "another"}, {"iss": "https://other.example"}, {"exp": 1}, {"nonce": "old"}]
)
def test_a_token_not_made_for_this_sign_in_is_refused(provider, claims):
    assert sign_on(provider, **claims).is_anonymous


def test_a_token_signed_with_another_key_is_refused(provider):
    provider.key = OTHER_KEY
    assert sign_on(provider).is_anonymous


def test_only_the_browser_that_started_can_finish(provider, client):
    assert "Single sign-on failed" in client.get(way_back(Client()), follow=True).text
    assert not User.objects.exists()


@pytest.mark.parametrize("wanted", ["https://other.example/", "//other.example/", "nonsense"])
def test_it_returns_only_to_a_page_of_its_own(provider, client, wanted):
    assert client.get(way_back(client, wanted))["Location"] == "/"


def test_a_wrong_secret_is_named_in_the_log(provider, settings, caplog):
    settings.OIDC_CLIENT_SECRET = "mistyped"
    assert sign_on(provider).is_anonymous
    assert "invalid_client" in caplog.text
    assert "mistyped" not in caplog.text


def test_passwords_still_work_while_the_provider_is_down(provider, client, admin_user):
    provider.close()
    assert "Single sign-on failed" in client.get("/login/sso/", follow=True).text
    assert client.post("/login/", {"username": "admin", "password": "password"}).status_code == 302


def test_without_an_issuer_there_is_no_sign_on(client, db):
    assert "single sign-on" not in client.get("/login/").text
    assert client.get("/login/sso/").status_code == 404

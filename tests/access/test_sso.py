import base64
import hashlib
import re
from contextlib import closing

import pytest
from django.contrib.auth import get_user
from django.contrib.auth.models import Group
from django.test import Client
from joserfc.jwk import RSAKey
from playwright.sync_api import expect

from collectors.clusters.models import Cluster
from dashboard.access.models import Token, User
from tests.access.provider import Provider
from tests.lab import http
from tests.lab.processes import free_port

pytestmark = pytest.mark.slow

VERA = {"preferred_username": "vera", "groups": []}
# Each is the claims, and the provider's replaced answers, and what the user is told.
GROUPS_UNKNOWN = {
    "claim names": ({"_claim_names": {"groups": "src1"}}, {}, "app roles"),
    "hasgroups": ({"hasgroups": True}, {}, "app roles"),
    "userinfo fails": ({}, {"/userinfo": 500}, "Try again later"),
}


@pytest.fixture(scope="module")
def running_provider(tmp_path_factory):
    with closing(Provider(tmp_path_factory.mktemp("provider"))) as provider:
        yield provider


@pytest.fixture
def provider(running_provider, db, settings):
    provider = running_provider
    provider.replaced = {}
    settings.OIDC_ISSUER = provider.url
    settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = provider.register("http://testserver")
    provider.set_claims("u-1", VERA)
    return provider


def way_back(client, wanted="/", **form):
    there = client.get("/login/sso/", {"next": wanted})["Location"]
    answer = http.request("POST", there, fields={"sub": "u-1", **form}, redirect=False)
    return answer.headers["Location"]


def sign_on(provider, **claims):
    provider.set_claims("u-1", VERA | claims)
    client = Client()
    client.get(way_back(client))
    return get_user(client)


@pytest.fixture(params=GROUPS_UNKNOWN)
def sign_on_without_groups(request, provider):
    def attempt():
        claims, provider.replaced, advice = GROUPS_UNKNOWN[request.param]
        provider.set_claims("u-1", claims)
        client = Client()
        assert advice in client.get(way_back(client), follow=True).text
        return get_user(client)

    return attempt


def test_a_browser_signs_on_and_sees_its_groups_clusters(provider, page, live_server, settings):
    for name in "east", "west":
        Cluster.objects.create(name=name).groups.add(Group.objects.create(name=f"{name}-team"))
    settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = provider.register(live_server.url)
    provider.set_claims("u-1", {"groups": ["east-team"]})
    page.route(re.compile("^https:"), lambda route: route.abort())  # the mock's stylesheet
    page.get_by_role("button", name="Sign out").click()
    page.goto("/?sort=cluster")
    page.get_by_role("link", name="Use single sign-on").click()
    page.get_by_placeholder("sub").fill("u-1")
    page.get_by_role("button", name="Authorize").click()
    expect(page.get_by_role("link", name="east", exact=True)).to_be_visible()
    expect(page.get_by_role("link", name="west", exact=True)).to_have_count(0)
    assert page.url.endswith("/?sort=cluster")


def test_the_code_is_redeemed_with_the_proof_of_its_challenge(provider):
    """The mock doesn't check PKCE itself."""
    assert sign_on(provider).is_authenticated
    proof = hashlib.sha256(provider.received["/oauth2/token"]["code_verifier"].encode()).digest()
    challenge = provider.received["/oauth2/authorize"]["code_challenge"]
    assert challenge == base64.urlsafe_b64encode(proof).decode().rstrip("=")


def test_declining_at_the_provider_signs_nobody_in(provider, client):
    assert "Single sign-on failed" in client.get(way_back(client, action="deny"), follow=True).text
    assert not User.objects.exists()


@pytest.mark.parametrize("decides", ["allowed", "admin", "cluster"])
def test_unknown_groups_that_decide_access_refuse_and_change_nothing(
    provider, settings, sign_on_without_groups, decides
):
    team = Group.objects.create(name="team")
    if decides == "cluster":
        Cluster.objects.create(name="east").groups.add(team)
    else:
        setattr(settings, f"OIDC_{decides.upper()}_GROUPS", ["team"])
    token = Token.issue(sign_on(provider, groups=["team"]))
    before = list(User.objects.values())
    assert sign_on_without_groups().is_anonymous
    assert list(User.objects.values()) == before
    assert list(Token.find(token).user.groups.all()) == [team]


def test_unknown_groups_that_decide_nothing_keep_nobody_out(provider, sign_on_without_groups):
    user = sign_on_without_groups()
    user.groups.add(team := Group.objects.create(name="team"))
    assert list(sign_on_without_groups().groups.all()) == [team]


def test_too_many_groups_say_nothing_about_app_roles(provider, settings):
    settings.OIDC_GROUPS_CLAIM, settings.OIDC_ADMIN_GROUPS = "roles", ["platform"]
    overage = {"_claim_names": {"groups": "src1"}, "hasgroups": True}
    assert sign_on(provider, roles=["platform"], **overage).is_superuser
    user = sign_on(provider, **overage)
    assert (user.is_authenticated, user.is_superuser) == (True, False)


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
    settings.OIDC_GROUPS_CLAIM = name
    provider.replaced["/userinfo"] = {"sub": "u-1", **userinfo}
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
    assert Token.find(token) is None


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
    (key,) = http.request("GET", f"{provider.url}/jwks").json()["keys"]
    other = RSAKey.generate_key(parameters={"kid": key["kid"]})
    provider.replaced["/jwks"] = {"keys": [other.as_dict(private=False)]}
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


def test_passwords_still_work_while_the_provider_is_down(provider, client, admin_user, settings):
    settings.OIDC_ISSUER = f"http://127.0.0.1:{free_port()}"
    assert "Single sign-on failed" in client.get("/login/sso/", follow=True).text
    assert client.post("/login/", {"username": "admin", "password": "password"}).status_code == 302


def test_without_an_issuer_there_is_no_sign_on(client, db):
    assert "single sign-on" not in client.get("/login/").text
    assert client.get("/login/sso/").status_code == 404

"""These find the routes by themselves, so a new one is held to the same rules."""

import re
from itertools import product

import pytest
from django.contrib.auth.models import Group, Permission
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from collectors.clusters.models import Cluster
from collectors.files.models import Upload
from collectors.findings.answers import bring_up_to_date
from collectors.removals.models import Waiver
from collectors.samples.fleet import HUB, PROD_EAST, PROD_WEST
from dashboard.access.guards import NOT_AN_OPERATOR, READ_ONLY
from dashboard.access.models import Token, User
from dashboard.api.routes import api
from dashboard.events.filters import FIELDS
from dashboard.server.request_kinds import Request, kind_of
from tests.access.walking import OPEN, body_of, crawl, path_for, route_of, routes, starts

HIDDEN = [PROD_EAST.name, HUB.name]


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def test_an_outsider_gets_nothing_from_any_route(client, db):
    for route in set(routes()) - OPEN:
        for method in (client.get, client.post):
            response = method(path_for(route), headers={"Authorization": "Bearer wk_guessed"})
            sent_to = response.get("Location", "").partition("?")[0]
            refused = response.status_code in (401, 405) or sent_to in ("/login/", "/admin/login/")
            # The root of the API is a 404 for everyone, and the admin's logout only redirects.
            assert refused or route in ("api/v1/", "admin/logout/"), (route, response)


def test_only_an_admin_gets_into_the_admin(db):
    user = User.objects.create(username="olga", is_staff=True)
    user.user_permissions.set(Permission.objects.all())
    client = signed_in(user)
    for route in set(routes()) - OPEN - {"admin/logout/"}:
        if route.startswith("admin/"):
            assert client.get(path_for(route))["Location"].startswith("/admin/login/"), route


def test_a_viewer_can_change_nothing(db):
    Cluster.objects.create(name="east")
    bring_up_to_date(Cluster.objects.all())  # Any reader's page would store missing assessments.
    client = signed_in(User.objects.create(username="vera"))
    needs_operator = set()
    for route in set(routes()) - {"logout/", "admin/logout/"}:
        with CaptureQueriesContext(connection) as queries:
            response = client.post(path_for(route, name="east"))
        assert not [it for it in queries if re.match("INSERT|UPDATE|DELETE", it["sql"])], route
        if response.status_code == 403:
            needs_operator.add(route)
    assert {"upload/", "clusters/<slug:name>/poll/", "connect/", "api/v1/waivers"} <= needs_operator


def test_only_an_operators_token_that_may_write_gets_past_any_api_route_that_writes(client, db):
    olga, vera = User.objects.create(username="olga"), User.objects.create(username="vera")
    olga.user_permissions.add(Permission.objects.get(codename="operate"))
    paths = api.get_openapi_schema()["paths"]
    writes = [(it, re.sub(r"{\w+}", "1", path)) for path in paths for it in paths[path]]
    writes = [(method, path) for method, path in writes if method != "get"]
    assert len(writes) >= 4

    def ask(token):
        stranger = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {token}"})
        responses = (stranger.generic(method, path) for method, path in writes)
        return {(it.status_code, str(it.json()["detail"])) for it in responses}

    assert ask("wk_guessed") == {(401, "Unauthorized")}
    assert ask(Token.issue(olga)) == {(403, READ_ONLY)}
    assert ask(Token.issue(vera, may_write=True)) == {(403, NOT_AN_OPERATOR)}
    assert {status for status, _ in ask(Token.issue(olga, may_write=True))} == {404, 422}
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(olga)
    assert {browser.generic(method, path).status_code for method, path in writes} == {403}


def answers(client, urls, waiver):
    def answer(response):
        body = re.sub(r"\b[A-Za-z0-9]{64}\b", "CSRF", body_of(response))
        return [response.status_code, *body.splitlines()]

    named = [url for url in urls if f"/{PROD_EAST.name}/" in url]
    terms = {"cluster": PROD_EAST.name, "user": "", "reason": "Why not", "last_day": "2100-01-01"}
    return {
        "waive": answer(client.post("/api/v1/waivers", terms, "application/json")),
        "revoke": answer(client.post(f"/api/v1/waivers/{waiver.pk}/revoke")),
        **{url: answer(client.get(url)) for url in urls},
        **{f"POST {url}": answer(client.post(url)) for url in named},
    }


@pytest.mark.slow
def test_hidden_clusters_might_as_well_not_exist_and_their_text_stays_text(fleet, admin_client):
    """Every answer is the same, byte for byte, after they are deleted: counts and charts too."""
    found = crawl(admin_client, starts(), HIDDEN)
    for field, typed in product(FIELDS, ["", "s"]):
        found |= crawl(admin_client, [f"/events/suggestions/{field}/?typed={typed}"], HIDDEN)
    reached = {route_of(url) for url, (status, *_) in found.items() if status not in (404, 422)}
    unreached = {it for it in routes() if not it.startswith("admin/")} - reached - OPEN
    assert unreached == {"api/v1/"}, "link to the new route from a page, or add it to starts()"

    pages = {url: body for url, (_, kind, body) in found.items() if kind.startswith("text/html")}
    assert sum("&lt;x-markup" in body for body in pages.values()) > 10
    for url, body in pages.items():
        assert "<x-markup" not in body, url
        assert not re.search(r"<[^>]*\s(style|on[a-z]+)=|<style|<script>", body), url
    assert "markup" not in found["/metrics"][2]
    # A download that `serve` didn't know for one could hold a page's thread.
    for url, (_, kind, _) in found.items():
        if kind.startswith(("text/csv", "text/markdown", "application/jsonl")):
            path, _, query = url.partition("?")
            assert kind_of(Request("GET", path, query, 0)).name == "downloads", url

    secret, ours = Group.objects.create(name="secret"), Group.objects.create(name="ours")
    secret.clusters.set(Cluster.objects.filter(name__in=HIDDEN))
    ours.clusters.set(Cluster.objects.filter(name=PROD_WEST.name))
    ours.permissions.add(Permission.objects.get(codename="operate"))  # which reaches more routes
    user = User.objects.create(username="vera")
    user.groups.add(ours)
    client = signed_in(user)
    Upload.objects.update(user=user)
    waiver = Waiver.objects.filter(cluster__name=PROD_EAST.name).first()
    before = answers(client, found, waiver)
    # A route that showed the admin nothing of these clusters would prove nothing.
    listed = {url: body for url, (status, _, body) in found.items() if status == 200}
    telling = {route_of(url) for url in listed if any(name in listed[url] for name in HIDDEN)}
    in_api = {route_of(url) for url in listed if url.startswith("/api/")}
    assert in_api - telling == {"api/v1/docs", "api/v1/openapi.json"}
    refused = {route_of(url) for url in found if found[url][0] == 200 and before[url][0] == 404}
    assert {"events/<int:pk>/", "clusters/<slug:name>/"} <= refused
    for url in "/", "/metrics", "/api/v1/clusters":
        assert PROD_EAST.name in found[url][2]
        assert PROD_WEST.name in str(before[url])
    secret.clusters.all().delete()
    # That a cluster has a hub is a fact of its own, and "no policies" would be false good news.
    ours.clusters.update(hub=secret.clusters.create(name="another-hub", access="snapshot"))
    after = answers(client, found, waiver)
    for url in before:
        assert before[url] == after[url], url

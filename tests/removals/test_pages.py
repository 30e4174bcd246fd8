import html
import json
import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import Group, Permission
from django.core.management import CommandError
from django.utils import timezone
from playwright.sync_api import expect

from collectors.removals.models import Waiver
from collectors.removals.store.request_counts import store_request_counts
from tests.answers import assess
from tests.removals.fleet import rows_of, run_readiness, snapshot, text_of
from tests.removals.made import (
    APP,
    FLOWS,
    HOUR,
    NOW,
    SCALERS,
    audit_event,
    request_count,
    slot,
)

FINDING = f"/removals/clusters/east/apis/{FLOWS}/"
FLEET_URLS = ["/removals/", "/removals/callers/", "/removals/waivers/", "/api/v1/readiness"]
WAIVE = "/removals/clusters/east/waive/"


def test_the_matrix_says_who_calls_what_and_puts_the_worst_first(admin_client, east):
    snapshot("calm")
    page = text_of(admin_client.get("/removals/"))
    for words in ("1 of 2 clusters can't upgrade", str(FLOWS), "shop/scaler", "Ready for 1.28"):
        assert words in page
    assert page.index("Blocked for 1.26") < page.index("Ready for 1.26")
    assert "Blocked for 1.26" in text_of(admin_client.get("/"))


@pytest.mark.parametrize(("sort", "first"), [("requests", SCALERS), ("-requests", FLOWS)])
def test_a_clusters_findings_sort(admin_client, east, sort, first):
    response = admin_client.get("/removals/clusters/east/", {"sort": sort})
    assert response.context["in_use"][0].api == first


def test_requests_are_grouped_by_masked_uri_down_to_the_object(admin_client, east):
    [row] = rows_of(admin_client.get(FINDING, {"format": "csv", "user": APP}))
    assert row["uri"].endswith("/flowschemas/exempt?resourceVersion=*")
    assert (row["object"], row["requests"]) == ("exempt", "3")
    assert rows_of(admin_client.get(FINDING, {"format": "csv", "user": "kim"})) == []


@pytest.mark.parametrize("time", ["0001-01-01", "2024-03-10T10:00Z", "9999-12-31"])
@pytest.mark.parametrize("edge", ["since", "until"])
def test_a_finding_can_be_zoomed_to_any_time(admin_client, east, edge, time):
    uris = admin_client.get(FINDING, {edge: time}).context["uris"]
    assert bool(uris) == ((time == "9999-12-31") == (edge == "until"))


def test_every_number_on_a_zoomed_page_is_of_the_same_hours(admin_client):
    snapshot("east", *(audit_event(at=NOW - n * HOUR) for n in range(24)))
    zoom = {"since": "2024-03-10T10:00Z", "until": "2024-03-10T13:00Z"}
    for until, expected in [(zoom["until"], 3), ("2024-03-10T13:10Z", 4)]:
        shown = admin_client.get(FINDING, zoom | {"until": until}).context
        numbers = [shown["requests"], shown["callers"][0].requests, shown["uris"][0].requests]
        assert [*numbers, shown["chart"].series[0].total] == [expected] * 4


def test_the_link_of_unnamed_callers_opens_them_alone(admin_client, east):
    store_request_counts(east, [request_count(FLOWS, {0: slot({APP: 3}, unnamed=5)})], NOW)
    page = admin_client.get("/removals/clusters/east/").text
    [link] = re.findall(r'href="([^"]+)">5</a>', page)
    shown = admin_client.get(html.unescape(link)).context
    assert ([it.name for it in shown["callers"]], shown["uris"]) == (["unnamed callers"], [])
    assert "Audit logs hold 3 of these 8 requests" in admin_client.get(FINDING).text


@pytest.mark.parametrize(
    "url", [*FLEET_URLS[:3], "/removals/clusters/east/", FINDING, WAIVE], ids=str
)
def test_every_link_and_form_keeps_the_target(admin_client, east, url):
    east.waivers.create(user="kim", expires_at=timezone.now() + HOUR)
    page = admin_client.get(url, {"target": "4.16"}, headers={"HX-Target": "results"}).text
    main = page.partition('class="tabs"')[2]
    links = re.findall(r'(?:href|action)="((?:/removals/|\?)[^"]*)"', main)
    assert len(links) > 3
    later_releases = re.compile(r"target=(4\.16|1\.30|1\.31)")
    assert [link for link in links if not later_releases.search(link)] == []


def test_a_target_behind_the_cluster_is_not_ready_and_holds_up_no_other(admin_client):
    snapshot("ahead", kubernetes_version="", openshift_version="4.9.3")
    for url in ("/removals/", "/removals/clusters/ahead/"):
        page = admin_client.get(url, {"target": "4.5"}).text
        assert ("Already past 4.5" in page, "Ready for" in page, "is ready" in page) == (
            True,
            False,
            False,
        )
    assert run_readiness("--target", "4.5")[0] == 4
    snapshot("behind", kubernetes_version="1.17")
    assert run_readiness("--target", "4.5")[0] == 0


def test_the_downloads_and_the_api_agree(admin_client, east):
    [item] = admin_client.get("/api/v1/readiness?cluster=east&target=4.13").json()["items"]
    assert (item["target"], item["verdict"]) == ("1.26", "blocked")
    assert item["findings"][0]["replacement"] == "flowcontrol.apiserver.k8s.io/v1beta2"
    rows = rows_of(admin_client.get("/removals/?format=csv"))
    assert [(row["api"], int(row["requests"])) for row in rows] == [
        (finding["api"], finding["requests"]) for finding in item["findings"]
    ]
    report = text_of(admin_client.get("/removals/clusters/east/?format=md"))
    assert report.startswith("# Upgrade of east to 1.26: blocked From a snapshot")


@pytest.mark.parametrize("query", ["target=soon", "target=3.11", "sort=x", "colour=red"])
@pytest.mark.parametrize("url", ["/removals/", "/removals/callers/", FINDING, "/api/v1/readiness"])
def test_a_bad_parameter_is_a_422(admin_client, east, url, query):
    assert admin_client.get(f"{url}?{query}").status_code == 422


def test_text_from_a_log_stays_text(admin_client):
    odd = '=<img src=x>"'
    snapshot("east", audit_event(user=odd, userAgent=odd, name=odd))
    for url in (*FLEET_URLS[:2], "/removals/clusters/east/", FINDING):
        assert "<img src=x" not in text_of(admin_client.get(url))
        assert f"'{odd}" in rows_of(admin_client.get(url, {"format": "csv"}))[0].values()


def test_a_hidden_cluster_is_as_good_as_missing(client, viewer, east):
    viewer.user_permissions.add(Permission.objects.get(codename="operate"))
    kept = east.waivers.create(user=APP, expires_at=timezone.now() + HOUR)
    east.groups.add(Group.objects.create(name="others"))
    for url in FLEET_URLS:
        assert "east" not in text_of(client.get(url))
    for url in ("/removals/clusters/east/", FINDING, WAIVE):
        assert client.get(url).status_code == 404
    assert client.post(f"/removals/clusters/east/waivers/{kept.pk}/revoke/").status_code == 404


@pytest.mark.parametrize("clusters", [0, 5])
@pytest.mark.parametrize(
    ("url", "queries"),
    [
        *zip(FLEET_URLS, (20, 12, 6, 12), strict=True),
        ("/removals/clusters/east/", 13),
        (FINDING, 17),
    ],
)
def test_pages_make_a_fixed_number_of_queries(
    admin_client, east, django_assert_num_queries, url, queries, clusters
):
    for number in range(clusters):
        snapshot(f"c{number}", audit_event(), hours=1).waivers.create(expires_at=NOW)
    east.waivers.create(expires_at=NOW)
    assess()
    with django_assert_num_queries(queries):
        assert admin_client.get(url).status_code == 200


def test_the_commands_exit_code_is_that_of_the_worst_cluster(admin_client):
    assert run_readiness()[0] == 4
    snapshot("calm")
    assert run_readiness()[0] == 0
    snapshot("young", hours=2)
    assert run_readiness()[0] == 4
    snapshot("busy", audit_event(user="kim\x1b[2J"))
    assert run_readiness()[0] == 3
    assert "\x1b" not in run_readiness()[1]
    assert run_readiness("--cluster", "calm", "--target", "4.14")[0] == 0
    assert json.loads(run_readiness("--json")[1]) == admin_client.get("/api/v1/readiness").json()
    with pytest.raises(CommandError, match="no cluster named"):
        run_readiness("--cluster", "nowhere")


@pytest.mark.parametrize(
    ("target", "kubernetes"), [("1.99", "1.99"), ("4.30", None), ("5.1", None)]
)
def test_a_target_too_new_to_know_is_unknown(admin_client, target, kubernetes):
    snapshot("calm")
    code, printed = run_readiness("--target", target)
    assert (code, f"calm: unknown for {target}" in printed) == (4, True)
    [item] = admin_client.get("/api/v1/readiness", {"target": target}).json()["items"]
    assert (item["target"], item["verdict"]) == (kubernetes, "unknown")
    for url in ("/removals/", "/removals/clusters/calm/"):
        assert f"Unknown for {target}" in admin_client.get(url, {"target": target}).text


def test_an_operator_goes_from_the_matrix_to_a_waiver(page):
    snapshot("east", audit_event(name="exempt"))
    page.goto("/removals/")
    page.get_by_label("Upgrade to").select_option("1.29")
    page.get_by_role("link", name="Blocked for 1.29").click()
    expect(page.get_by_text("Two steps")).to_be_visible()
    page.get_by_role("link", name=str(FLOWS)).click()
    expect(page.locator(".chart canvas")).to_be_visible()
    expect(page.get_by_text("/flowschemas/exempt")).to_be_visible()
    page.get_by_role("link", name="Waive", exact=True).click()
    page.get_by_label("Reason").fill("Retired with the upgrade")
    page.get_by_role("button", name="Waive").click()
    expect(page.get_by_role("heading", name="Ready for 1.29 with 1 waived caller")).to_be_visible()
    assert Waiver.objects.get().expires_at > timezone.now() + timedelta(days=29)


def test_no_page_is_cramped_on_a_phone(page):
    east = snapshot("east", audit_event(name="exempt"), audit_event(SCALERS, user="kim"))
    east.waivers.create(user="kim", reason="It retires first", expires_at=timezone.now() + HOUR)
    page.set_viewport_size({"width": 390, "height": 800})
    for url in (*FLEET_URLS[:3], "/removals/clusters/east/", FINDING):
        page.goto(url)
        cells = page.locator("tbody > tr > :visible")
        assert min(cells.evaluate_all("cells => cells.map(it => it.offsetWidth)")) > 140, url
        boxes = page.locator("html, table")
        assert max(boxes.evaluate_all("all => all.map(it => it.scrollWidth - it.clientWidth)")) == 0

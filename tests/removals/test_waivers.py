from datetime import timedelta
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from django.utils import timezone

from collectors.findings.models import Finding
from collectors.removals.models import Waiver
from collectors.removals.parse.metrics import parse_metrics
from collectors.removals.store.metrics import store_scrape
from tests.removals.fleet import add_log, run_readiness, text_of
from tests.removals.made import APP, FLOWS, HOUR, NOW, SCALERS, audit_event, metrics_page

WAIVE = "/removals/clusters/east/waive/"


def waiver(**fields):
    tomorrow = timezone.now().date() + timedelta(days=1)
    return {"user": APP, "reason": "retired", "last_day": tomorrow} | fields


def revoke(client, query=""):
    pk = Waiver.objects.earliest("pk").pk
    return client.post(f"/removals/clusters/east/waivers/{pk}/revoke/{query}", follow=True)


def test_a_waiver_shows_on_the_next_page_and_holds_until_it_is_revoked(admin_client, east):
    assert "Blocked for 1.26" in admin_client.get("/").text
    admin_client.post(WAIVE, waiver())
    assert "Ready for 1.26 with 1 waived caller" in admin_client.get("/removals/").text
    assert not Finding.objects.filter(subject="removals", until=None).exists()
    page = revoke(admin_client, "?target=4.14")
    assert page.redirect_chain == [("/removals/waivers/?target=4.14", 302)]
    assert ("Revoked by admin" in page.text, "Expired" in page.text) == (True, False)
    assert "Blocked for 1.26" in admin_client.get("/").text


def test_ready_through_a_waiver_says_so_everywhere(admin_client, east):
    admin_client.post(WAIVE, waiver())
    assert "1 only through a waiver" in text_of(admin_client.get("/removals/"))
    page = "/removals/clusters/east/"
    assert "Ready for 1.26 with 1 waived caller" in admin_client.get(page).text
    assert "ready with 1 waived caller" in text_of(admin_client.get(page, {"format": "md"}))
    code, printed = run_readiness()
    assert (code, "east: ready for 1.26 with 1 waived caller" in printed) == (0, True)
    [item] = admin_client.get("/api/v1/readiness").json()["items"]
    assert (item["verdict"], item["waived"]) == ("ready", True)
    assert "waived by admin until" in item["findings"][0]["callers"][0]["why"]


@pytest.mark.parametrize(
    ("query", "back"),
    [
        ("target=4.13", "?target=4.13"),
        (
            f"api={FLOWS}&since=2024-03-10&target=4.13",
            f"apis/{FLOWS}/?target=4.13&since=2024-03-10T00%3A00%3A00Z",
        ),
    ],
)
def test_waiving_leads_back_to_the_same_target_and_range(admin_client, east, query, back):
    assert admin_client.post(f"{WAIVE}?{query}", waiver()).url == f"/removals/clusters/east/{back}"


def test_names_are_taken_as_the_pages_show_them(admin_client, east):
    admin_client.post(WAIVE, waiver(user="shop/scaler", api="flowschemas.v1beta1"))
    assert Waiver.objects.values_list("user", "api").get() == (APP, str(FLOWS))


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        ({"user": "shop/scalar"}, "Known callers: kim and shop/scaler"),
        ({"user": ""}, "no unnamed traffic"),
        ({"api": "flowschemas.v1"}, "name one API that was called"),
        ({"user": "kim", "api": str(SCALERS)}, "No call to this API came from kim"),
        ({"reason": " "}, "required"),
        ({"last_day": "2020-01-01"}, "a year ahead"),
        ({"last_day": "9999-12-31"}, "a year ahead"),
    ],
)
def test_a_waiver_that_is_faulty_or_matches_nobody_is_refused(admin_client, east, fault, advice):
    add_log(east, audit_event(user="kim"), hours=0)
    response = admin_client.post(WAIVE, waiver(**fault))
    assert (response.status_code, advice in response.text) == (422, True)
    assert not Waiver.objects.exists()


@pytest.mark.parametrize("api", ["", str(FLOWS)])
def test_a_waiver_that_another_covers_is_refused(admin_client, east, api):
    admin_client.post(WAIVE, waiver())
    assert "already waived by admin" in admin_client.post(WAIVE, waiver(api=api)).text
    assert Waiver.objects.count() == 1


def test_stored_duplicates_are_revoked_together(admin_client, east, readiness):
    for _ in range(2):
        east.waivers.create(user=APP, expires_at=timezone.now() + HOUR)
    revoke(admin_client)
    assert readiness(east)["verdict"] == "blocked"


def test_revoking_says_if_a_wider_waiver_still_holds(admin_client, east):
    for api in (str(FLOWS), ""):
        admin_client.post(WAIVE, waiver(api=api))
    assert "Another waiver in force" in revoke(admin_client).text


def test_a_viewer_cannot_waive(client, viewer, east):
    assert client.post(WAIVE, waiver()).status_code == 403


@pytest.mark.parametrize(("unnamed_too", "verdict"), [("", "blocked"), ("on", "ready")])
def test_the_form_offers_to_waive_the_unnamed_calls_to_come(
    admin_client, live, readiness, unnamed_too, verdict
):
    now, url = timezone.now(), f"/removals/clusters/live/waive/?user={APP}&api={FLOWS}"
    add_log(live, *(audit_event(user=it, at=now - 5 * HOUR) for it in (APP, "system:apiserver")))
    form = text_of(admin_client.get(url))
    assert "and blocks again" in form
    assert "includes the next calls of system:apiserver" in form
    admin_client.post(url, waiver(api=str(FLOWS), unnamed_too=unnamed_too))
    scrape = parse_metrics(metrics_page(now - HOUR, {FLOWS: 1}))
    store_scrape(live, scrape, now, began=now, scrapes=1)
    assert readiness(live)["verdict"] == verdict


def test_the_form_for_unnamed_traffic_says_what_it_hides_and_offers_no_more(admin_client, live):
    now = timezone.now()
    add_log(live, audit_event(at=now - 5 * HOUR))
    store_scrape(
        live, parse_metrics(metrics_page(now - HOUR, {FLOWS: 1})), now, began=now, scrapes=1
    )
    form = text_of(admin_client.get(f"/removals/clusters/live/waive/?user=&api={FLOWS}"))
    assert ("next calls of shop/scaler" in form, "Also waive" in form) == (True, False)


def test_a_snapshot_has_no_next_call_to_warn_of(admin_client, east):
    assert "blocks again" not in admin_client.get(WAIVE).text


def test_the_migration_tells_an_old_revocation_from_an_expiry(east):
    for expires_at in (NOW, NOW.replace(hour=23, minute=59, second=59)):
        east.waivers.create(expires_at=expires_at)
    migration = import_module("collectors.removals.migrations.0002_rollups_and_revocations")
    migration.mark_revocations(apps, SimpleNamespace(connection=connection))
    assert list(Waiver.objects.order_by("pk").values_list("revoked_at", flat=True)) == [NOW, None]

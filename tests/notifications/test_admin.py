"""Admins make, preview and test rules, and never see a destination again."""

import html
import re

from django.contrib.admin.models import LogEntry
from playwright.sync_api import expect

from collectors.notifications.delivery.destination import destination_of
from collectors.notifications.models import Message, Notice, Rule
from dashboard.access.models import User
from tests.findings.conftest import polled, problem
from tests.lab.receivers import SECRET

RULES = "/admin/notifications/rule/"
FORM = {
    **{"name": "on-call", "kind": "findings", "severity": "warning", "resolved": "on"},
    **{"quiet_minutes": 60, "digest_hour": 8, "hourly_cap": 20},
}


def test_the_destination_is_needed_once_and_never_shown(worker, webhook, admin_client):
    assert "There is no rule yet" in admin_client.get(RULES).text
    assert "Give the destination" in admin_client.post(f"{RULES}add/", FORM).text
    typed = {**FORM, "destination": f" {webhook.url} ", "labels": "env = prod, eu", "_save": ""}
    refused = admin_client.post(f"{RULES}add/", {**typed, "hourly_cap": 0, "checks": "a/b"}).text
    for said in ("type it once more", "greater than or equal to 1", "a check&#x27;s name"):
        assert said in refused
    added = admin_client.post(f"{RULES}add/", typed, follow=True).text
    assert "Deliveries to JSON" in added
    assert "already exists" in admin_client.post(f"{RULES}add/", typed).text
    page = f"{RULES}{Rule.objects.get().pk}"
    listed = admin_client.post(f"{page}/change/", {**FORM, "labels": "eu"}, follow=True).text
    assert "Nothing sent yet" in listed
    rule = Rule.objects.get()
    assert (destination_of(rule), rule.labels) == (webhook.url, ["eu"])
    others = [admin_client.get(f"{page}/{it}/").text for it in ("history", "delete")]
    assert SECRET not in f"{refused} {added} {listed} {others} {LogEntry.objects.values()}"


def test_a_test_is_sent_once_even_by_a_paused_rule_and_its_failure_is_shown(
    worker, webhook, admin_client
):
    page = f"{RULES}{worker.rule(paused=True).pk}"
    for _ in range(2):
        assert "Waiting" in admin_client.post(f"{page}/test/").text
    assert worker.titles() == ["A test from Watchkeeper"]
    webhook.answer = lambda payload: 404
    admin_client.post(f"{page}/test/")
    assert (worker.work(), len(webhook.attempts)) == ([], 2)
    shown = admin_client.get(f"{page}/sent/").text
    assert "Not delivered.</span> The receiver answered 404 Not Found." in shown


def test_a_rule_resumes_with_one_summary_and_is_deleted_with_all_it_holds(worker, admin_client):
    east, page = worker.cluster("east"), f"{RULES}{worker.rule().pk}"
    worker.report(east, problem("mended"))
    worker.work()
    admin_client.post(f"{page}/change/", {**FORM, "paused": "on"})
    worker.report(east, problem())
    assert worker.work() == []
    admin_client.post(f"{page}/change/", FORM)
    worker.assess()
    assert worker.titles() == ["Already open: big-pods is wrong, on east"]
    admin_client.post(f"{page}/delete/", {"post": "yes"})
    assert [it.objects.count() for it in (Rule, Notice, Message)] == [0, 0, 0]


def test_a_preview_needs_no_saved_rule_and_stores_nothing(worker, admin_client):
    east = worker.cluster("east")
    worker.skip(hours=1)
    worker.report(east, problem("<x-markup>", message="a < b"))
    worker.skip(hours=1)
    shown = admin_client.post(f"{RULES}preview/", {**FORM, "name": ""}).text
    assert "about 1 message in the last 7 days" in shown
    assert ("a &lt; b" in shown, "<x-markup" in shown) == (True, False)
    refused = admin_client.post(f"{RULES}preview/", {**FORM, "kind": "events", "events": "x=1"})
    assert (refused.status_code, "no such parameter" in refused.text) == (422, True)
    assert (Rule.objects.count(), Message.objects.count()) == (0, 0)


def test_only_admins_are_offered_a_rule_for_the_explorers_query(admin_client, client):
    polled("east")
    explorer = "/events/?type=Warning&q=a%26b&range=1h"
    [link] = re.findall(r'id="notify" href="([^"]+)"', admin_client.get(explorer).text)
    initial = admin_client.get(html.unescape(link)).context["adminform"].form.initial
    assert (initial["kind"], initial["events"]) == ("events", "type=Warning&q=a%26b")
    client.force_login(User.objects.create(username="vera"))
    assert "Notify me" not in client.get(explorer).text


def test_from_the_explorer_to_a_delivered_test_in_a_browser(page, webhook):
    polled("east")
    page.goto("/events/?type=Warning")
    page.get_by_role("link", name="Notify me of these").click()
    expect(page.get_by_label("Query")).to_have_value("type=Warning")
    expect(page.get_by_label("Severity")).to_be_hidden()
    page.get_by_role("button", name="Preview last week").click()
    expect(page.locator("#preview")).to_contain_text("0 messages in the last 7 days")
    page.get_by_label("Name").fill("warnings")
    page.get_by_label("Destination").fill(webhook.url)
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_role("button", name="Send a test").click()
    expect(page.locator("#recent")).to_contain_text("Waiting")
    Rule.run_if_due(Rule.objects.get().pk)
    expect(page.locator("#status")).to_contain_text("Delivering")
    assert webhook.titles == ["A test from Watchkeeper"]

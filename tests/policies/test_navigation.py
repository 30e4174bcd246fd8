"""A page's advice follows the present message, and its links keep what the reader chose."""

import re
from datetime import timedelta
from html import unescape

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from collectors.policies.models import ComplianceEvent
from tests.policies import objects
from tests.policies.objects import BAD, FIXED, GOOD, NO_CRD, T0, at, flood, policy, updates

PAGE = "/policies/policy/"
FLOOD = flood(40, start=3400)
OLD_ADVICE = "Delete the ClusterServiceVersion ledger.v1.2.0"


def upgraded(turn):
    return objects.conflict(turn).replace("ledger.v1.2.0", "ledger.v1.2.9")


@pytest.mark.parametrize(
    ("later", "advice"),
    [
        ([GOOD], "The policy is now Compliant. Next: Nothing needs doing."),
        ([NO_CRD], "something else: No CRD for Widget. Next: Install the operator"),
        ([BAD], "now reports something else. Next: Change what the message names"),
        ([upgraded(0)], "Delete the ClusterServiceVersion ledger.v1.2.9"),
        ([upgraded(turn) for turn in range(12)], "Delete the ClusterServiceVersion ledger.v1.2.9"),
    ],
)
@pytest.mark.parametrize("start", [3450, 9000], ids=["during", "after"])
def test_a_floods_advice_follows_the_present_message(snapshot, read, words, later, advice, start):
    hub = snapshot(captured_at=at(start + 60))
    read(hub, *updates(FLOOD))
    assert OLD_ADVICE in words(PAGE, policy="ops.settings")
    read(hub, *updates([*FLOOD, *((at(start + n), text) for n, text in enumerate(later))]))
    for text in (words(PAGE, policy="ops.settings"), *[words()] * (start == 3450)):
        assert advice in text
        assert OLD_ADVICE not in text


@pytest.mark.parametrize("namespaces", [[], ["east"]])
def test_a_deleted_policys_flood_needs_nothing(polled, watch, words, namespaces):
    live = polled(namespaces=namespaces)
    watch(live, *updates(FLOOD))
    watch(live, policy(FLOOD), change="DELETED")
    text = words(PAGE, policy="ops.settings", range="all")
    assert "The policy has since been deleted. Next: Nothing needs doing." in text


def test_deleting_a_policy_ends_its_flood_everywhere(polled, watch, words, items):
    live, now = polled(), timezone.now()
    history = [(now - timedelta(seconds=30 - turn), objects.conflict(turn)) for turn in range(30)]
    watch(live, *updates(history))
    assert "1 episode is going on" in words()
    watch(live, policy(history), change="DELETED")
    assert "going on" not in words() + words(PAGE, policy="ops.settings")
    assert items()[0]["episodes"] == []
    assert live.assessments.get(subject="policies").text == "No policies"


@pytest.mark.parametrize(("now", "advice"), [(3600, "Find the other"), (9000, "Nothing needs")])
def test_a_fight_is_not_over_merely_because_the_policy_is_compliant(
    snapshot, read, words, now, advice
):
    fight = [(at(2000 + 100 * turn), (FIXED, BAD)[turn % 2]) for turn in range(11)]
    read(snapshot(captured_at=at(now)), *updates(fight, action="enforce"))
    assert f"Next: {advice}" in words(PAGE, policy="ops.settings")


def test_a_recurring_cause_opens_as_recurring(hub, read, words):
    read(hub, policy([(T0, BAD), (at(1), NO_CRD), (at(2), BAD)]))
    events = list(ComplianceEvent.objects.order_by("time").values_list("pk", flat=True))
    assert "Something new" in words("/policies/compare/", event=events[:2])
    assert "Back to something that was said recently" in words(
        "/policies/compare/", event=events[1:]
    )


def test_a_filter_by_state_keeps_the_totals_that_led_to_it(hub, read, words):
    read(hub, *(policy([(T0, BAD if n < 3 else GOOD)], name=f"ops.p{n}") for n in range(7)))
    read(hub, policy([(T0, GOOD)], name="ops.p0", on="west"))
    for text in (words(), words(state="NonCompliant")):
        assert "3 of 7 policies are not compliant" in text
        assert "ops.p0 NonCompliant on 1 of 2" in text
    assert "5 of 7 policies are compliant somewhere" in words(state="Compliant")


def test_the_search_ignores_spaces_around_it(hub, read, words):
    read(hub, policy([(T0, BAD)]))
    assert "1 of 1 policy" in words(q="  ops.sett ", managed_cluster=" east ")


def test_every_link_and_form_keeps_the_range(hub, read, admin_client):
    spec = {"subscription": {"name": "ledger", "namespace": "books"}}
    read(
        hub, *updates([(T0, NO_CRD), *FLOOD], on="local-cluster", kind="OperatorPolicy", spec=spec)
    )
    read(hub, policy([(T0, NO_CRD)]))
    read(hub, objects.subscription("no such channel"))
    pair = list(ComplianceEvent.objects.values_list("pk", flat=True)[:2])
    for path, query in (
        ("/policies/", {"open": "ops.settings"}),
        ("/policies/", {"q": "nothing"}),
        (PAGE, {"policy": "ops.settings"}),
        (PAGE, {"policy": "ops.settings", "since": objects.stamp(T0)}),
        ("/policies/compare/", {"event": pair}),
        ("/policies/compare/", {}),
    ):
        html = admin_client.get(path, {"range": "7d", **query}).text.partition("<main")[2]
        # The auditor's report has periods of its own.
        links = re.findall(r'href="((?:\?|/policies/(?!report/))[^"]*)"', unescape(html))
        assert links
        assert [link for link in links if "range=7d" not in link] == []
        for form in re.findall(r"(?s)<form.*?</form>", html):
            assert re.search(r'name="range" value="7d"|value="7d" selected', form)


def test_ticks_survive_paging_and_the_tables_fit_a_phone(hub, read, page):
    name = "operators.a-policy-with-a-rather-long-name"
    read(hub, *updates([(T0, NO_CRD), *flood(60, start=3500)], name=name))
    read(hub, policy([(T0, NO_CRD)], name=name, on="west"))
    page.set_viewport_size({"width": 390, "height": 800})

    def fits():
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        cells = page.locator("tbody :is(th, td.wide):visible")
        assert min(cells.evaluate_all("all => all.map(it => it.offsetWidth)")) > 250

    page.goto(f"/policies/?open={name}")
    fits()
    page.goto(f"{PAGE}?policy={name}&fold=no")
    fits()
    boxes = page.locator(".history").get_by_role("checkbox")
    boxes.first.check()
    for link, rows in (("Next", 11), ("Previous", 50), ("Next", 11)):
        page.get_by_role("link", name=link).click()
        expect(boxes).to_have_count(rows)
        expect(page.locator("[name=event]:checked")).to_have_count(1)
    boxes.last.check()
    page.get_by_role("button", name="Compare two ticked").click()
    expect(page.locator("h1")).to_contain_text("They say different things")
    fits()

"""The checklist is the same on its pages, in the API, in the command and in /metrics."""

import json
import re
from datetime import timedelta
from html import unescape
from io import StringIO

import pytest
import time_machine
from django.core.management import call_command
from django.utils import timezone
from playwright.sync_api import expect

from collectors.removals.models import Waiver
from collectors.upgrades.checks import CHECKS
from tests.upgrades import objects as o

TIGHT = o.budget(desired=3)
PAGE = "/upgrades/clusters/east/"


@pytest.fixture(autouse=True)
def in_support():
    with time_machine.travel("2026-09-01T13:00:00Z"):
        yield


@pytest.fixture
def fleet(snapshot):
    snapshot("east", "4.20.8", TIGHT, o.operator(Degraded=True))
    snapshot("north", "4.20.8", o.operator(Degraded=True), o.csv("4.20"))
    snapshot("south", "1.35.1", o.node("old", "1.33.1"), TIGHT)
    snapshot("up", "4.21.2", TIGHT)
    snapshot("west", "4.20.12")


def command(*arguments):
    out, code = StringIO(), 0
    try:
        call_command("preflight", *arguments, stdout=out, stderr=StringIO())
    except SystemExit as exit:
        code = exit.code
    return code, out.getvalue()


def listed(client, url):
    return [row.cluster.name for row in client.get(url).context["rows"]]


def waive(client, query="", **fields):
    link = re.search(r'href="([^"]*/waive/[^"]*)"', client.get(PAGE + query).text)[1]
    terms = {"reason": "It is scaled up on the day.", "last_day": "2026-09-03", **fields}
    return unescape(link), terms, client.post(unescape(link), terms, follow=True)


def test_the_list_agrees_with_each_clusters_own_checklist_for_every_target(fleet, admin_client):
    targets = ["", "1.20", "1.33", "1.34", "1.35.0", "1.35.9", "1.36", "1.37", "1.38", "1.60"]
    targets += ["4.20", "4.20.8", "4.20.10", "4.21.3", "4.22", "4.22.9", "4.23", "5.0", "5.1"]
    for target in targets:
        for row in admin_client.get("/upgrades/", {"target": target}).context["rows"]:
            page = admin_client.get(f"/upgrades/clusters/{row.cluster}/", {"target": target})
            own = page.context["preflight"]
            assert row.headline.lower() == own.headline, (target, row.cluster)
            if own.route.hops and target.count(".") < 2:
                assert row.results == [each.result for each in own.checks], (target, row.cluster)


@pytest.mark.parametrize(
    ("objects", "target", "headline"),
    [
        ([o.csv("4.20")], "4.21", "Blocked for 4.21"),
        ([o.csv("4.20")], "4.20", "Unknown for 4.20"),
        ([o.cluster_version("5.1.3")], "5.2", "Unknown for 5.2"),
        ([o.cluster_version("5.1.3")], "5.1", "Already on 5.1"),
        ([o.node(kubelet="1.36.1"), o.node("old", "1.35.1")], "1.39", "Blocked for 1.39"),
    ],
)
def test_the_list_agrees_where_a_release_is_not_known(
    admin_client, tmp_path, objects, target, headline
):
    (file := tmp_path / "objects.json").write_bytes(o.as_lines(objects))
    flags = ["--cluster-version=1.36"] * target.startswith("1.")
    call_command("ingest", "--cluster=east", *flags, file, stdout=StringIO())
    (row,) = admin_client.get("/upgrades/", {"target": target}).context["rows"]
    own = admin_client.get(PAGE, {"target": target}).context["preflight"]
    assert (row.headline, own.headline) == (headline, headline.lower())


def test_acknowledging_a_gate_frees_a_cluster_that_refuses_because_of_it(snapshot, admin_client):
    gate = {"ack-4.20-something-in-4.21": "Read the notes."}
    gates = o.thing("v1", "ConfigMap", "openshift-config-managed/admin-gates", data=gate)
    acks = o.thing("v1", "ConfigMap", "openshift-config/admin-acks", data={})
    snapshot("east", "4.20.8", gates, acks, o.cluster_version(Upgradeable=False))
    (step,) = admin_client.get("/upgrades/").context["plan"]
    assert (step["example"].title, step["freed"]) == (f"Admin gate {next(iter(gate))} is open", 1)


def test_the_plan_ranks_fixes_by_clusters_freed_and_each_number_opens_its_rows(fleet, admin_client):
    response = admin_client.get("/upgrades/")
    assert [
        (it["example"].title, it["freed"], it["blocked"]) for it in response.context["plan"]
    ] == [
        ("Budget shop/web never allows an eviction", 2, 3),
        ("Operator dns is degraded", 0, 2),
        ("backup.v1 forbids a later OpenShift", 0, 1),
    ]
    assert listed(admin_client, "/upgrades/") == ["east", "north", "south", "up", "west"]
    numbers = re.findall(r'href="(\?[^"#]*)[^"]*">(\d+)\b', response.text)
    assert len(numbers) == 6
    for query, number in numbers:
        assert len(listed(admin_client, f"/upgrades/{unescape(query)}")) == int(number)
    assert listed(admin_client, "/upgrades/?check=olm-operators") == ["north"]
    lines = b"".join(admin_client.get("/upgrades/?format=csv&verdict=ready")).decode().splitlines()
    assert lines[1].startswith('"west","4.20.12","Ready for 4.21",0,0,"2027-04-21","pass"')


def test_a_condition_that_only_repeats_another_check_is_no_fix_of_its_own(snapshot, admin_client):
    refusals = o.cluster_version(Upgradeable=False), o.operator("machine-config", Upgradeable=False)
    snapshot("east", "4.20.8", *refusals, o.pool(holding="Degraded"))
    (step,) = admin_client.get("/upgrades/").context["plan"]
    assert (step["example"].title, step["freed"]) == ("Pool worker is degraded", 1)
    findings = admin_client.get("/api/v1/findings").json()["items"]
    assert sorted(it["check"] for it in findings) == [
        "cluster-operators",
        "not-upgradeable",
        "pool-degraded",
        "pools",
    ]


@pytest.mark.parametrize(
    ("url", "queries"), [("/upgrades/", 16), (PAGE, 17), ("/api/v1/preflight", 16)]
)
def test_more_clusters_make_no_more_queries(
    fleet, admin_client, django_assert_max_num_queries, url, queries
):
    with django_assert_max_num_queries(queries):
        admin_client.get(url)


def test_the_command_exits_by_the_worst_verdict_and_prints_the_apis_list(fleet, admin_client):
    assert command("--cluster=WEST")[0] == 0
    assert command("--cluster=west", "--target=5.0")[0] == 4
    code, printed = command("--json")
    assert (code, json.loads(printed)) == (3, admin_client.get("/api/v1/preflight").json())
    for item in json.loads(printed)["items"]:
        assert [it["check"] for it in item["checks"]] == [check.name for check in CHECKS]
    assert "block   Operator dns is degraded (ClusterOperator dns, before 4.21)" in command()[1]
    assert admin_client.get("/api/v1/preflight?target=soon").status_code == 422


def test_a_finding_opens_and_closes_with_its_evidence(snapshot, admin_client):
    def findings(state):
        items = admin_client.get("/api/v1/findings", {"subject": "upgrades", "state": state})
        return [
            (it["check"], it["severity"], it["name"], it["url"]) for it in items.json()["items"]
        ]

    snapshot("east", "4.20.8", TIGHT)
    expected = [("disruption-budgets", "error", "web", f"{PAGE}#disruption-budgets")]
    assert findings("open") == expected
    assert "Blocked for 4.21" in admin_client.get("/?sort=-removals").text
    snapshot("east", "4.20.8")
    assert (findings("open"), findings("closed")) == ([], expected)


def test_a_waiver_frees_the_verdict_says_so_and_ends(snapshot, admin_client, checklist):
    snapshot("east", "4.20.8", TIGHT)
    link, terms, landed = waive(admin_client, "?target=4.22")
    assert landed.redirect_chain == [(f"{PAGE}?target=4.22", 302)]
    assert "Ready for 4.22 through a waiver" in landed.text
    assert "already waived by admin" in admin_client.post(link, terms, follow=True).text
    item = checklist("east")
    assert (item["verdict"], item["waived"]) == ("ready", True)
    assert item["checks"]["disruption-budgets"]["result"] == "waived"
    for url in ("/", "/upgrades/", f"{PAGE}?format=md"):
        assert b"for 4.21 through a waiver" in b"".join(admin_client.get(url))
    assert "Budget shop/web never allows" in admin_client.get("/removals/waivers/").text
    with time_machine.travel(timezone.now() + timedelta(days=3)):
        assert "Blocked for 4.21" in admin_client.get("/upgrades/").text
    revoke = f"/removals/clusters/east/waivers/{Waiver.objects.get().pk}/revoke/"
    assert "Blocked for 4.21" in admin_client.post(revoke, {"next": PAGE}, follow=True).text


def test_a_bad_waiver_is_refused_and_a_finding_that_is_gone_cant_be_waived(snapshot, admin_client):
    snapshot("east", "4.20.8", TIGHT)
    link, terms, refused = waive(admin_client, last_day="2020-01-01")
    assert refused.status_code == 422
    snapshot("east", "4.20.8")
    assert "no longer has that finding" in admin_client.post(link, terms, follow=True).text
    assert not Waiver.objects.exists()


def test_a_findings_waiver_hides_no_traffic(snapshot, admin_client):
    snapshot("east", "4.20.8", TIGHT)
    waive(admin_client)
    assert admin_client.get("/removals/clusters/east/").context["readiness"].evidence.waivers == []


def test_a_clusters_text_stays_text(snapshot, admin_client):
    degraded = o.operator(Degraded=True)
    degraded["status"]["conditions"][1]["message"] = "`<b>x</b>` [a](http://example.com)\n# @all"
    snapshot("east", "4.20.8", degraded)
    assert "<code>&lt;b&gt;x&lt;/b&gt;</code>" in admin_client.get(PAGE).text
    report = b"".join(admin_client.get(f"{PAGE}?format=md")).decode()
    assert r"\`\<b\>x\</b\>\` \[a\](http\://example.com) \# \@all" in report


def test_a_command_in_the_report_can_be_copied(snapshot, admin_client):
    snapshot("east", "4.20.8", o.webhook(config={"service": {"namespace": "apps", "name": "x"}}))
    report = b"".join(admin_client.get(f"{PAGE}?format=md")).decode()
    assert "add `kubectl get services,endpointslices -o json` from" in report


def test_working_down_the_checklist_in_a_browser(page, snapshot):
    snapshot("east", "4.20.8", TIGHT)
    page.goto("/upgrades/")
    page.get_by_label("Upgrade to").fill("soon")
    page.keyboard.press("Enter")
    expect(page.get_by_text("is not a version").first).to_be_visible()
    page.get_by_label("Upgrade to").fill("4.22")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text("can't upgrade to 4.22")
    page.set_viewport_size({"width": 390, "height": 800})
    cell = page.get_by_title("Disruption budgets: blocks")
    assert cell.bounding_box()["height"] < 30  # On a phone its words are shown, on one line.
    cell.click()
    expect(page.get_by_text("4.20.8 → 4.22 (EUS to EUS, through 4.21)")).to_be_visible()
    page.get_by_role("link", name="Waive", exact=True).click()
    page.get_by_label("Reason").fill("It is scaled up on the day.")
    page.get_by_role("button", name="Waive").click()
    expect(page.locator("h1")).to_contain_text("Ready for 4.22 through a waiver")
    page.get_by_role("button", name="Revoke").click()
    expect(page.locator("h1")).to_contain_text("Blocked for 4.22")


def test_the_report_lists_the_offers_with_the_risks_that_apply(snapshot, admin_client):
    snapshot("east", "4.20.8", o.cluster_version(risky=["4.21.4"]))
    report = b"".join(admin_client.get(f"{PAGE}?format=md")).decode()
    offers = "- 4.21.4 is not recommended. LinksDrop: LinksDrop happens.\n- 4.21.3 is recommended."
    assert offers in report

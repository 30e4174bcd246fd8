"""The timeline, what changed just before, and the cluster's page."""

import csv
import html
import io
import re

import pytest
from playwright.sync_api import expect

from collectors.clusters.models import Cluster
from collectors.samples import loading
from tests.events.fixtures import event
from tests.health.objects import at, node, operator, pod, stamp

EAST = "sample-prod-east"


def downloaded(client, url):
    return b"".join(client.get(url).streaming_content).decode()


def test_the_sample_incident_can_be_traced_and_every_link_leads_somewhere(
    db, admin_client, changes
):
    loading.load()
    cluster_page = admin_client.get(f"/clusters/{EAST}/")
    assert dict(cluster_page.context["row"].cells)["Policies"].detail.startswith("From its hub")
    assert cluster_page.context["nodes"][0].state.text == "Not ready, cordoned, updating"
    assert changes(cluster=EAST, lane="policies")

    timeline = admin_client.get(f"/timeline/?cluster={EAST}&range=1h")
    warning = next(row for row in timeline.context["rows"] if row.change.what == "NodeNotReady")
    related = admin_client.get(warning.before_url).context["related"]
    assert [
        (row.relation, row.change.name) for row in related if row.change.lane != "findings"
    ] == [
        *[("The same node", "infra-0")] * 2,
        ("Its pool", "infra"),
        ("Configures its pool", "router-headroom"),
    ]

    rows = list(
        csv.DictReader(
            io.StringIO(
                downloaded(admin_client, f"{timeline.context['window'].address}&format=csv")
            )
        )
    )
    assert len(rows) == timeline.context["page"].paginator.count
    links = set(re.findall(r'href="(/(?:timeline|events|policies)/[^"]*)"', timeline.text))
    by_route = {link.partition("?")[0]: html.unescape(link) for link in sorted(links)}
    assert len(by_route) >= 4
    assert {admin_client.get(link).status_code for link in by_route.values()} == {200}
    fleet = admin_client.get("/timeline/?label=env=prod").context["chart"]
    assert {line.title for lane in fleet.lanes for line in lane.shown} >= {EAST, "sample-hub"}


def test_a_pods_owner_comes_before_its_namespace_and_the_rest(read, admin_client):
    pods = [pod("web-7d9c5b6f4-b7b7b", at(1), node="b"), pod("db-0", at(2), node="c")]
    read(*pods, operator(since=at(3)), pod("late", at(6)), pod("early", at(-40)))
    asked = {"kind": "Pod", "namespace": "shop", "name": "web-7d9c5b6f4-x2x9z", "at": stamp(at(5))}
    page = admin_client.get("/timeline/before/", {"cluster": "east", **asked})
    assert [row.relation for row in page.context["related"]] == [
        "The same owner",
        "The same namespace",
    ]
    assert [row.change.name for row in page.context["others"]] == ["dns"]


def test_text_from_a_cluster_stays_text(read, admin_client):
    hostile = operator("<b>x</b>", Available=False)
    hostile["status"]["conditions"][0]["message"] = "=cmd() | <script>alert(1)</script> @here"
    read(hostile)
    for url in (
        "/timeline/?cluster=east",
        "/clusters/east/",
        f"/timeline/before/?at={stamp(at(1))}",
    ):
        assert not re.search("<b>x|<script>alert", admin_client.get(url).text)
    assert "\\| \\<script\\>" in downloaded(admin_client, "/timeline/?cluster=east&format=md")
    assert "\"'=cmd()" in downloaded(admin_client, "/timeline/?cluster=east&format=csv")


QUERIES = {
    "?since=noon": 422,
    "?range=1h&since=2026-03-01": 422,
    "?since=2026-03-02&until=2026-03-01": 422,
    "?lane=pods": 422,
    "?since=0001-01-01&until=9999-12-31": 200,
    "?until=0001-01-01": 200,
    "?cluster=nowhere": 200,
    "?cluster=nowhere&format=md": 200,
    "?range=all&page=99": 200,
    "before/": 422,
    "before/?at=0001-01-01": 422,
    "before/?at=now&cluster=nowhere": 422,
}


def test_odd_parameters_get_an_answer_or_a_clear_error(read, admin_client):
    read(node(), event())
    assert {it: admin_client.get(f"/timeline/{it}").status_code for it in QUERIES} == QUERIES


def test_an_unread_lane_never_says_that_nothing_changed(read, admin_client):
    cluster = read(node())
    lanes = admin_client.get("/timeline/?cluster=east").context["chart"].lanes
    unread = ["Version", "Operators", "Pools", "Containers", "Policies", "Warnings"]
    assert [it.title for it in lanes if it.why_empty == "Not in the files."] == unread
    assert admin_client.get("/timeline/before/?at=now").context["unread"] == unread
    cluster.access = "token"
    cluster.save()
    [lane] = admin_client.get("/timeline/?cluster=east&lane=operators").context["chart"].lanes
    assert (lane.why_empty, bool(lane.gaps)) == (
        "None known. Cluster operators: Not polled yet.",
        True,
    )
    assert "wasn't seen" in downloaded(admin_client, "/timeline/?cluster=east&format=md")


def test_a_time_past_retention_is_shaded(read, admin_client):
    read(node())
    Cluster.objects.update(access="token", created_at=at(-9000), retention_days=1)
    old = f"/timeline/?since={stamp(at(-60))}&until={stamp(at(-30))}"
    lanes = admin_client.get(old).context["chart"].lanes
    assert all(any("Retention" in why for *_, why in lane.gaps) for lane in lanes)
    assert "Retention" not in admin_client.get("/timeline/?range=24h").text


def test_a_snapshots_day_keeps_the_warnings_that_came_before_its_first_change(read, admin_client):
    read(node(since=at(58)), event(first=at(-120)))
    [noisiest] = admin_client.get("/clusters/east/").context["noisiest"]
    assert noisiest.example.reason == "BackOff"


def test_just_before_a_noisy_warning_leads_to_the_start_of_what_is_shown(read, admin_client):
    def time_and_object():
        page = admin_client.get("/clusters/east/")
        [link] = re.findall(r'href="(/timeline/before/[^"]*pattern=[^"]*)"', page.text)
        context = admin_client.get(html.unescape(link)).context
        return context["params"].at, context["focus"].name, page.context["chart"].window.since

    common = event("common", first=at(20), last=at(30), count=9, about="Pod/late")
    rare = event("rare", first=at(10), about="Pod/early", message="It is another")
    read(rare, common, event("old", first=at(-5000), about="Pod/days-ago"))
    assert time_and_object()[:2] == (at(10), "early")

    read(event("endless", first=at(-4000), last=at(40), count=9000, about="Pod/endless"))
    time, name, start_of_the_day = time_and_object()
    assert (time, name) == (start_of_the_day, "endless")


def test_on_the_strip_one_nodes_recovery_does_not_cover_anothers_failure(read, admin_client):
    read(node("down", since=at(5), Ready=False), node("up", since=at(9)))
    [lane] = admin_client.get("/clusters/east/").context["chart"].lanes
    assert re.findall(r'<(\w+) class="(\w+)"', lane.rest.svg)[-1] == ("rect", "bad")


def test_a_condition_that_is_not_known_to_be_harmless_is_not_folded_away(read, admin_client):
    read(node("turned", Odd=False), node("a"), node("b"), captured=at(1))
    read(node("turned", since=at(5), Odd=True), node("locked", KernelDeadlock=True))
    [lane] = admin_client.get("/timeline/?lane=nodes").context["chart"].lanes
    assert {line.title for line in lane.shown} == {"turned", "locked"}


@pytest.mark.django_db(transaction=True)
def test_dragging_zooms_and_back_returns_and_a_click_leads_on(read, page):
    read(
        node(since=at(10), Ready=False),
        operator(since=at(50), Available=False),
        event(first=at(30)),
    )
    page.goto(f"/timeline/?cluster=east&since={stamp(at(0))}&until={stamp(at(60))}")
    box = page.locator(".pointer").bounding_box()
    y = page.locator("#lane-alerts").bounding_box()["y"] + 10
    page.mouse.move(box["x"] + box["width"] * 0.1, y)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.4, y)
    page.mouse.up()
    expect(page).to_have_url(
        re.compile(r"since=2026-03-01T12%3A0[56].*until=2026-03-01T12%3A2[34]")
    )
    expect(page.locator(".changes")).not_to_contain_text("dns")
    page.go_back()
    expect(page.locator(".changes")).to_contain_text("dns")

    page.mouse.click(box["x"] + box["width"] * 0.5, y)
    expect(page.get_by_role("heading", level=1)).to_contain_text("in the 30 minutes before")
    page.go_back()
    page.locator("#lane-nodes .track rect").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Node worker-0")
    expect(page.locator(".changes")).to_contain_text("Ready: False")

import re
from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from collectors.clusters.models import Cluster
from tests.events.fixtures import event, store


@pytest.fixture
def cluster(transactional_db):
    cluster, now = Cluster.objects.create(name="prod"), timezone.now()
    cluster.sources.update(outcome="ok", last_success=now)
    for n in range(150):
        last = now - timedelta(minutes=n + 1)
        fields = {"about": f"Pod/pod-{n:03}", "message": f"Message number {n}."}
        store(cluster, event(f"e{n}", "shop" if n % 3 else "db", last, last, **fields))
    return cluster


def objects(page):
    return page.locator("#rows td.mono")


def test_sort_filter_search_and_back(cluster, page):
    page.goto("/events/")
    expect(page.get_by_role("heading", level=1)).to_contain_text("150 occurrences")
    page.evaluate("window.notReloaded = true")
    for first in ("pod-000", "pod-149"):
        before = page.url
        page.get_by_role("link", name=re.compile("^Object")).click()
        expect(page).not_to_have_url(before)
        expect(objects(page).first).to_have_text(first)

    page.locator("#rows").get_by_role("link", name="db", exact=True).first.click()
    expect(objects(page)).to_have_count(50)
    expect(objects(page).first).to_have_text("pod-147")
    page.get_by_role("link", name="Exclude db").click()
    expect(objects(page)).to_have_count(100)

    page.keyboard.press("/")
    page.keyboard.type("number 14\n")
    expect(objects(page)).to_have_count(8)
    assert page.evaluate("window.notReloaded")
    assert {"q=number%2014", "not_namespace=db", "sort=-object"} == set(
        page.url.partition("?")[2].split("&")
    )

    page.go_back()
    expect(objects(page)).to_have_count(100)
    expect(page.get_by_role("searchbox")).to_have_value("")

    page.get_by_label("Filter by object").fill("pod-00")
    expect(page.locator("#object-values option")).to_have_count(6)
    page.keyboard.type("4\n")
    expect(objects(page)).to_have_text(["pod-004"])

    page.get_by_label("From").fill("noonish")
    page.keyboard.press("Enter")
    expect(page.locator("#since + .field-error")).to_contain_text("Write a time as")
    expect(objects(page)).to_have_count(0)


def test_dragging_zooms_and_the_keyboard_opens_rows(cluster, page):
    page.goto("/events/?range=6h")
    box = page.locator(".u-over").bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.8, box["y"] + 40)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.9, box["y"] + 40, steps=4)
    page.mouse.up()
    expect(page).to_have_url(re.compile("since=.*until=.*ongoing=1"))
    shown = objects(page).count()
    assert 35 <= shown <= 50
    expect(page.get_by_role("heading", level=1)).to_contain_text(f"{shown} occurrences")

    page.keyboard.type("jjk\n")
    expect(page.locator("#rows tbody").first).to_contain_text("from lastTimestamp")
    zoomed = page.url
    page.locator("#rows time").first.click()
    expect(objects(page)).to_have_count(10)
    page.goto(zoomed)
    page.get_by_role("link", name="Patterns").click()
    page.locator(".folds summary").click()
    page.locator(".opened a.total").click()
    expect(objects(page)).to_have_count(shown)


def test_new_events_arrive_without_disturbing_the_reader_and_can_be_paused(cluster, page):
    page.clock.install()
    page.goto("/events/")
    expect(page.locator(".u-over")).to_be_visible()
    row = page.locator("#rows tbody", has_text="pod-040")
    row.locator("summary").click()
    expect(row).to_contain_text("from lastTimestamp")
    row.locator("pre").select_text()
    row.locator("summary").evaluate("it => it.focus()")
    top = row.bounding_box()["y"]

    store(cluster, *(event(f"n{n}", first=timezone.now(), about="Pod/fresh") for n in range(70)))
    page.clock.fast_forward(6000)
    expect(objects(page).first).to_have_text("fresh")
    assert row.bounding_box()["y"] == pytest.approx(top, abs=1)
    assert page.evaluate("getSelection().toString()").strip() == "Message number 40."
    expect(row.locator("summary")).to_be_focused()
    expect(row.locator("details")).to_have_attribute("open", "")

    page.get_by_role("button", name="Live").click()
    store(cluster, event("later", first=timezone.now() + timedelta(seconds=5), about="Pod/later"))
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.clock.run_for(20_000)
    assert not [url for url in requests if url.endswith("/events/")]
    page.get_by_role("button", name="Paused").click()
    page.clock.fast_forward(6000)
    expect(objects(page).first).to_have_text("later")

import csv
import re
from datetime import timedelta

from django.utils import timezone
from playwright.sync_api import expect

from collectors.clusters.models import Cluster
from collectors.findings.validity import mark_outdated
from tests.events.browsing import headline, objects
from tests.events.fixtures import at, event, store


def test_sort_filter_search_and_back(busy_cluster, page):
    page.goto("/events/")
    expect(headline(page)).to_contain_text("150 occurrences")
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


def test_dragging_zooms_and_the_keyboard_opens_rows(busy_cluster, page):
    page.goto("/events/?range=6h")
    box = page.locator(".u-over").bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.8, box["y"] + 40)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.9, box["y"] + 40, steps=4)
    page.mouse.up()
    expect(page).to_have_url(re.compile("since=.*until="))
    shown = objects(page).count()
    assert 35 <= shown <= 50
    expect(headline(page)).to_contain_text(f"{shown} occurrences")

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


def test_numbers_agree_from_the_fleet_to_the_rows(busy_cluster, page):
    now = timezone.now()
    loop = {"reason": "CrashLoop", "about": "Pod/looping", "count": 601}
    store(busy_cluster, event("loop", first=now - timedelta(minutes=600), last=now, **loop))
    mark_outdated([busy_cluster])  # A poll does this, and signing in has already counted once.
    page.goto("/")
    link = page.get_by_role("link", name=re.compile(r"^\d+ warnings$"))
    number = int(link.inner_text().split()[0])
    link.click()
    expect(headline(page)).to_contain_text(re.compile(rf"^\s*{number} warnings with \d+ occ"))
    expect(objects(page)).to_have_count(number)

    page.goto("/events/")
    page.get_by_role("link", name="Next page").click()
    expect(objects(page)).to_have_count(51)
    page.get_by_role("link", name="Previous page").click()
    expect(objects(page).first).to_have_text("looping")

    # This range holds 30 repeats of the crash loop, but neither its first nor its last.
    for label, minutes in (("From", 300.5), ("to", 270.5)):
        time = f"{now - timedelta(minutes=minutes):%F %T} UTC"
        page.get_by_label(label, exact=True).fill(time)
    page.keyboard.press("Enter")
    expect(headline(page)).to_contain_text("1 event with 30 occurrences")
    expect(page.locator("#rows td.number")).to_have_text(["30 of 601"])
    page.get_by_role("link", name="Patterns").click()
    expect(page.locator(".folds a.total")).to_have_text(["30"])
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    (row,) = csv.DictReader(download.value.path().read_text().splitlines())
    assert (row["reason"], row["occurrences"], row["stopped"]) == ("CrashLoop", "30", "False")

    page.goto("/events/?view=patterns&reason=BackOff&until=100 min ago")
    expect(page.locator(".folds")).to_contain_text("again")
    expect(page.locator(".folds")).not_to_contain_text("stopped")


def test_the_boxes_take_what_people_type(busy_cluster, page):
    late = {"reason": "FailedScheduling", "about": "Pod/late", "type": "Normal"}
    store(busy_cluster, event("late", first=timezone.now(), **late))
    page.goto("/events/")
    page.get_by_role("searchbox").fill("FailedScheduling")
    page.get_by_role("link", name="1h", exact=True).click()
    expect(objects(page)).to_have_text(["late"])
    expect(page).to_have_url(re.compile(r"\?range=1h&q=FailedScheduling$"))

    page.get_by_role("searchbox").fill("")
    page.get_by_label("Filter by type").press_sequentially("warning\n")
    expect(page.locator(".chip")).to_contain_text("warning")
    expect(objects(page).first).to_have_text("pod-000")

    page.get_by_role("button", name="UTC").click()
    page.get_by_label("From").fill(page.locator("#rows time").nth(4).get_attribute("title"))
    page.get_by_label("to", exact=True).fill("now")
    page.keyboard.press("Enter")
    expect(objects(page)).to_have_count(3)
    expect(page.get_by_role("button", name="Live")).to_be_visible()


def test_old_snapshots_long_counts_and_phones(busy_cluster, page):
    old = Cluster.objects.create(name="old", access="snapshot", captured_at=at(60))
    store(old, event(last=at(50), count=1_234_567, reason="Flood"))
    page.goto("/events/?sort=-count")
    count = page.locator("#rows td.number").first
    expect(count).to_have_text("1,234,567")
    assert count.evaluate("it => it.scrollWidth <= it.clientWidth")
    expect(page.locator("figcaption")).to_contain_text("Warning 150")
    page.get_by_role("link", name="1,234,567 earlier occurrences").click()
    expect(page.locator("figcaption")).to_contain_text(re.compile("1,234,567.*per 30 s", re.S))

    page.set_viewport_size({"width": 390, "height": 800})
    story = "object/?cluster=old&namespace=default&kind=Pod&name=web-7d9c5b6f4-x2x9z"
    for path, label in (("", "Count"), (story, "Count"), ("?view=patterns", "Times")):
        page.goto(f"/events/{path}")
        number = page.locator("td.number").first
        assert label in number.evaluate("it => getComputedStyle(it, '::before').content")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390

import re

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone
from playwright.sync_api import expect

from tests.events.browsing import headline, next_refresh, objects
from tests.events.fixtures import event, store


def test_a_refresh_changes_everything_but_what_the_reader_is_doing(busy_cluster, page):
    page.goto("/events/")
    expect(page.locator(".u-over")).to_be_visible()
    page.get_by_role("searchbox").fill("half-typ")
    row = page.locator("#rows tbody", has_text="pod-040")
    row.locator("summary").click()
    expect(row).to_contain_text("from lastTimestamp")
    row.locator("pre").select_text()
    row.locator("summary").evaluate("it => it.focus()")
    top = row.bounding_box()["y"]

    # The first arrivals move the row down, and the second push it off the page.
    for name, number, total in (("fresh", 30, 180), ("fresher", 40, 220)):
        arrivals = (
            event(f"{name}{n}", first=timezone.now(), about=f"Pod/{name}") for n in range(number)
        )
        store(busy_cluster, *arrivals)
        next_refresh(page)
        expect(objects(page).first).to_have_text(name)
        assert f"{total} events" in headline(page).inner_text()
        assert f"Warning {total}" in page.locator("figcaption").inner_text()
        assert row.bounding_box()["y"] == pytest.approx(top, abs=1)
        assert page.evaluate("getSelection().toString()").strip() == "Message number 40."
        expect(row.locator("summary")).to_be_focused()
        expect(row.locator("details")).to_have_attribute("open", "")
    expect(row).to_have_class(re.compile("gone"))
    expect(page.locator(".u-over")).to_have_count(1)
    expect(page.get_by_role("searchbox")).to_have_value("half-typ")

    page.get_by_role("button", name="Live").click()
    store(busy_cluster, event("later", first=timezone.now(), about="Pod/later"))
    next_refresh(page)
    assert not page.evaluate("refreshWhatIsDue() ?? scheduleOf(view).isRunning")
    page.get_by_role("button", name="Paused").click()
    expect(objects(page).first).to_have_text("later")

    page.goto("/events/?view=patterns")
    page.locator(".folds summary").click()
    expect(page.locator(".opened a.total")).to_have_text(["150", "71"])
    store(busy_cluster, event("last", first=timezone.now()))
    next_refresh(page)
    expect(page.locator("a.total")).to_have_text(["222", "150", "72"])

    page.go_back()
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    expect(headline(page)).to_contain_text("222 events")


def test_any_region_keeps_ticks_and_typed_text(busy_cluster, page):
    def region(heading, *rows):
        cells = '<td><input type="checkbox" name="{0}"><input name="note-{0}"></td>'
        body = "".join(f'<tr id="{it}">{cells.format(it)}</tr>' for it in rows)
        return f"<h2>{heading}</h2><table><tbody>{body}</tbody></table>"

    page.route("/region", lambda route: route.fulfill(body=region("After", "c", "b", "a")))
    start = (
        f'<div id="any" data-live="60" data-live-url="/region">{region("Before", "a", "b")}</div>'
    )
    page.locator("main").evaluate("(main, html) => (main.innerHTML = html)", start)
    page.locator("[name=a]").check()
    page.locator("[name=note-a]").fill("done")
    page.locator("[name=note-b]").press_sequentially("hal")
    next_refresh(page)
    expect(page.locator("h2")).to_have_text("After")
    page.keyboard.type("f")
    states = "inputs => inputs.map((it) => (it.type === 'text' ? it.value : it.checked))"
    assert page.locator("#any input").evaluate_all(states) == [
        False,
        "",
        False,
        "half",
        True,
        "done",
    ]


def test_a_page_says_when_it_cant_refresh_and_leaves_when_it_is_gone(busy_cluster, page):
    page.goto("/events/")
    expect(page.locator("#live")).to_have_class("live-switch ok")
    page.route("/events/", lambda route: route.abort())
    next_refresh(page)
    expect(page.locator("#live")).to_have_text("Not refreshing")
    expect(page.get_by_role("alert")).to_contain_text("may be out of date")
    page.unroute("/events/")
    next_refresh(page)
    expect(page.locator("#live")).to_have_text("Live")
    expect(page.get_by_role("alert")).to_be_hidden()

    page.goto("/")
    busy_cluster.retire()
    next_refresh(page)
    expect(page.locator(".welcome")).to_be_visible()
    expect(page.locator("header.top")).to_have_count(1)

    Session.objects.all().delete()
    next_refresh(page)
    expect(page.get_by_label("Username")).to_be_visible()
    expect(page.locator("header.top")).to_have_count(1)


def test_a_click_that_gets_a_whole_page_goes_to_that_page(busy_cluster, page):
    page.goto("/")
    page.locator("[data-live]").evaluate_all("all => all.forEach((it) => delete it.dataset.live)")
    busy_cluster.retire()
    page.locator("#sort-cluster").click()
    expect(page.locator(".welcome")).to_be_visible()
    expect(page.locator("header.top")).to_have_count(1)

import re
from datetime import timedelta

import pytest
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from collectors.clusters.models import Cluster
from dashboard.events.filters import PageFilters
from dashboard.events.histogram import histogram
from dashboard.events.patterns import folds
from dashboard.events.repeats import counts_in_range
from dashboard.events.selection import Selection
from tests.events.fixtures import at, event, readings, rolled_back, stamp, store


@pytest.mark.parametrize("clusters", [1, 12])
@pytest.mark.parametrize(
    ("url", "queries"),
    [
        ("/events/", 11),
        ("/events/?sort=reason&q=back", 18),
        ("/events/chart/", 22),  # It is counted twice, as its events are years old.
        ("/events/chart/?since=2024-03-01", 15),
        ("/events/?view=patterns", 19),
        ("/api/v1/events", 8),
    ],
)
def test_a_page_makes_a_fixed_number_of_queries(
    admin_client, django_assert_num_queries, clusters, url, queries
):
    for number in range(clusters):
        cluster = Cluster.objects.create(name=f"c{number}")
        store(
            cluster, *(event(f"e{n}", reason=f"R{n % 7}", last=at(n), count=n) for n in range(120))
        )
    with django_assert_num_queries(queries):
        assert admin_client.get(url).status_code == 200


def test_text_from_a_cluster_stays_text(snapshot, admin_client):
    hostile = '"><img src=x onerror=alert(1)>'
    fields = {"message": hostile, "reason": hostile, "about": f"{hostile}/{hostile}"}
    store(snapshot, event(hostile, hostile, **fields))
    found = snapshot.events.get()
    for path, query in [
        ("", {"reason": hostile, "q": hostile}),
        ("", {"view": "patterns"}),
        ("variants/", {"group": found.pattern.digest}),
        ("suggestions/reason/", {}),
        (f"{found.pk}/", {}),
        ("object/", {"cluster": "prod", "namespace": hostile, "kind": hostile, "name": hostile}),
    ]:
        text = admin_client.get(f"/events/{path}", query).text
        assert "&lt;img src=x" in text
        assert "<img src=x" not in text


def test_the_detail_says_where_each_time_came_from(snapshot, admin_client):
    series = {"count": 2, "lastObservedTime": stamp(at(5))}
    store(
        snapshot, event(firstTimestamp=None, eventTime=stamp(at(0)), series=series, action="Bind")
    )
    text = admin_client.get(f"/events/{snapshot.events.get().pk}/").text
    for expected in ("series.lastObservedTime", "eventTime", "Bind"):
        assert f"<code>{expected}</code>" in text


def test_a_reporter_far_ahead_is_flagged_and_doesnt_stay_on_top(snapshot, admin_client):
    now = timezone.now()
    ahead = event("ahead", first=now + timedelta(days=3))
    ahead["metadata"]["creationTimestamp"] = stamp(now - timedelta(minutes=30))
    store(snapshot, ahead, event("recent", first=now))
    page = admin_client.get("/events/")
    assert [it.name for it in page.context["rows"].events] == ["recent", "ahead"]
    assert page.text.count("clock is ahead") == 1
    assert store(snapshot, ahead).known == 1


def test_suggestions_follow_the_other_filters(snapshot, admin_client):
    store(snapshot, event("a", "shop"), event("b", "workshop"), event("c", "shop-2", type="Normal"))
    query = {"type": "Warning", "namespace": "db", "typed": "SHOP"}
    answer = admin_client.get("/events/suggestions/namespace/", query)
    assert answer.context["values"] == ["shop", "workshop"]


def test_the_page_finds_reasons_and_forgives_case_while_the_api_stays_exact(
    snapshot, admin_client, names
):
    store(snapshot, event("a", reason="FailedScheduling"), event("b", type="Normal", about="Job/j"))
    for query in ({"q": "failedsched"}, {"type": "warning"}, {"not_kind": "job"}):
        rows = admin_client.get("/events/", query).context["rows"]
        assert [it.name for it in rows.events] == ["a"]
    assert names(q="FailedScheduling") == names(type="warning") == []


@pytest.mark.parametrize(
    "since",
    ["2024-03-01 12:02:00 UTC", "2024-03-01 13:32:00 +01:30", "2024-03-01 07:02:00 -05:00"],
)
def test_a_time_can_be_given_as_the_table_shows_it(snapshot, names, since):
    store(snapshot, *(event(f"m{minute}", last=at(minute)) for minute in (1, 2)))
    assert names(since=since, until="now") == ["m2"]


@settings(max_examples=25)
@given(
    items=readings(), start=st.integers(0, 400), minutes=st.integers(1, 200), ongoing=st.booleans()
)
def test_the_headline_the_rows_and_the_patterns_agree(
    snapshot, admin_user, items, start, minutes, ongoing
):
    with rolled_back():
        store(snapshot, *items)
        filters = PageFilters(since=at(start), until=at(start + minutes), ongoing=ongoing)
        selection = Selection.of(admin_user, filters)
        rows, headline = list(selection.events()), histogram(selection)
        assert headline.events == len(rows)
        assert headline.occurrences == sum(counts_in_range(selection, rows).values())
        assert headline.occurrences == sum(fold.total for fold in folds(selection))


def test_a_count_of_events_that_was_cut_short_says_so(snapshot, admin_client, monkeypatch):
    store(snapshot, *(event(f"e{n}", first=at(-3000 * n)) for n in range(4)))
    assert "4 events with 4 occurrences" in admin_client.get("/events/chart/").text
    monkeypatch.setattr("dashboard.events.histogram.MOST_EVENTS_COUNTED", 3)
    assert "Over 3 events with 4 occurrences" in admin_client.get("/events/chart/").text


@pytest.mark.parametrize("access", ["token", "snapshot"])
def test_no_page_grows_with_the_number_of_clusters(admin_client, access):
    clusters = Cluster.objects.bulk_create(
        Cluster(name=f"many-{n}", access=access, captured_at=at(5)) for n in range(1100)
    )
    store(clusters[-1], event(first=clusters[-1].now()))
    for path in ("", "?range=1h&sort=cluster", "?view=patterns", "chart/", "suggestions/cluster/"):
        response = admin_client.get(f"/events/{path}")
        assert response.status_code == 200
        assert len(set(re.findall(r"many-\d+", response.text))) <= 20
        assert any(it in response.text for it in ("BackOff", "1 event", "<option"))


def test_every_answer_varies_on_htmx_and_no_fragment_is_cached(snapshot, admin_client):
    for url in ("/", "/events/", "/no-such-page/"):
        assert "HX-Request" in admin_client.get(url)["Vary"]
        assert "no-store" in admin_client.get(url, headers={"HX-Request": "true"})["Cache-Control"]

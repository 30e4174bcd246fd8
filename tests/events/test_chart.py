from datetime import timedelta

from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from collectors.clusters.models import Cluster
from dashboard.events.chart import timeline
from dashboard.events.filters import PageFilters
from dashboard.events.selection import Selection
from tests.events.fixtures import at, event, readings, rolled_back, store


def chart(user, **filters):
    return timeline(Selection.of(user, PageFilters(**filters))).chart


def totals(found):
    return {series.label: series.total for series in found.series if series.total}


@settings(max_examples=40)
@given(items=readings(), cut=st.integers(0, 36_000))
def test_buckets_add_up_whichever_way_the_range_is_cut(snapshot, admin_user, items, cut):
    with rolled_back():
        store(snapshot, *items)
        expected = {}
        for type, count in snapshot.events.values_list("type", "count"):
            expected[type or "Other"] = expected.get(type or "Other", 0) + count
        assert totals(chart(admin_user)) == expected

        middle = at(0) + timedelta(seconds=cut)
        halves = totals(chart(admin_user, until=middle)), totals(chart(admin_user, since=middle))
        assert {key: sum(half.get(key, 0) for half in halves) for key in expected} == expected

        week = {"since": at(-6 * 24 * 60), "until": at(24 * 60)}
        from_rollup, from_events = (
            chart(admin_user, **week),
            chart(admin_user, **week, not_node=["-"]),
        )
        assert from_rollup == from_events


def test_each_reading_s_repeats_fall_in_their_own_buckets(snapshot, admin_user):
    for minutes, count in ((5, 2), (10, 12), (20, 13), (35, 14), (95, 18)):
        store(snapshot, event(last=at(minutes), count=count))
    found = chart(admin_user, since=at(0), until=at(48 * 60))
    assert (found.width, found.series[0].counts[:5]) == (1800, [13, 2, 2, 1, 0])


def test_it_follows_the_filters(snapshot, admin_user):
    store(snapshot, event("a", "shop", last=at(5), count=4), event("b", "db", type="Normal"))
    assert totals(chart(admin_user, namespace=["shop"])) == {"Warning": 4}
    assert totals(chart(admin_user, range="7d", not_type=["Warning"])) == {"Normal": 1}
    assert totals(chart(admin_user, q="no such text")) == {}


def test_gaps_unread_time_and_upgrades_are_drawn(admin_user):
    now = timezone.now()
    cluster = Cluster.objects.create(name="prod")
    cluster.record_gap("events", now - timedelta(hours=9), now - timedelta(hours=8), "Lost.")
    cluster.record_gap("policies", now - timedelta(hours=5), now, "Not about events.")
    cluster.sources.update(outcome="unreachable", last_success=now - timedelta(hours=2))
    cluster.upgrades.create(at=now - timedelta(hours=3), version="OpenShift 4.13.1")
    found = chart(admin_user, range="24h")
    assert [(round((end - start) / 3600), why) for start, end, why in found.gaps] == [
        (1, "prod: Lost."),
        (2, "prod: Events: Unreachable"),
    ]
    assert [text for _, text in found.marks] == ["prod to OpenShift 4.13.1"]


def test_a_long_silence_is_left_out_of_the_chart_but_not_of_the_totals(snapshot, admin_user):
    def drawn(**filters):
        found = timeline(Selection.of(admin_user, PageFilters(**filters)))
        return found.whole.occurrences, found.left_out, totals(found.chart), found.chart.width <= 60

    store(snapshot, event("old", last=at(30), count=5), event("older", first=at(-2_000_000)))
    store(Cluster.objects.create(name="live"), event("new", "shop", first=timezone.now()))
    assert drawn() == (7, 6, {"Warning": 1}, True)
    assert drawn(namespace=["default"]) == (6, 1, {"Warning": 5}, True)
    assert drawn(until=at(0)) == (1, 0, {"Warning": 1}, True)
    assert drawn(since=at(-60)) == (6, 0, {"Warning": 6}, False)

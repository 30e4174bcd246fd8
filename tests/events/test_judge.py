from datetime import timedelta

import pytest
from django.utils import timezone

from collectors.clusters.models import Cluster
from tests.answers import summaries
from tests.events.fixtures import at, event, store


@pytest.mark.parametrize(
    ("outcome", "warnings", "gap", "expected"),
    [
        ("ok", 0, False, ("ok None", "")),
        ("ok", 2, False, ("warn 2 warnings", "")),
        ("ok", 0, True, ("unknown Unknown", "Gap in collection")),
        ("ok", 1, True, ("warn At least 1 warning", "Gap in collection")),
        ("forbidden", 0, False, ("unknown Unknown", "Events: Not permitted")),
        ("unreachable", 1, False, ("warn 1 warning", "Events: Unreachable")),
    ],
)
def test_no_warnings_is_good_news_only_under_watch(db, outcome, warnings, gap, expected):
    now, cluster = timezone.now(), Cluster.objects.create(name="prod")
    cluster.sources.update(outcome=outcome, last_success=now)
    store(cluster, event("old"), *(event(f"e{n}", first=now) for n in range(warnings)))
    if gap:
        cluster.record_gap("events", now - timedelta(minutes=9), now, "Rebuilt.")
    summary = summaries("events")[cluster.pk]
    assert (f"{summary.tone} {summary.text}", summary.detail) == expected


def test_a_page_says_when_only_some_namespaces_are_read(admin_client):
    cluster = Cluster.objects.create(name="tenant", namespaces=["shop"])
    cluster.sources.update(outcome="ok", last_success=timezone.now())
    assert "Only these namespaces are read: shop" in admin_client.get("/events/").text
    assert summaries("events")[cluster.pk].detail == "Only some namespaces are read"


def test_a_later_file_doesnt_empty_a_snapshots_last_hour(snapshot, admin_client):
    store(snapshot, event("before"), event("a", first=at(50)), event("b", last=at(100), count=9))
    summary = summaries("events")[snapshot.pk]
    assert (summary.text, summary.detail) == ("2 warnings", "Its events end 2024-03-01 13:40 UTC")
    for url in (summary.url, "/events/?range=1h"):
        assert len(admin_client.get(url).context["rows"].events) == 2

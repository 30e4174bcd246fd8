from datetime import timedelta

import pytest
from django.utils import timezone

from collectors.clusters.models import Cluster
from dashboard.events.story import story
from tests.answers import summaries
from tests.events.fixtures import at, event, stamp, store


@pytest.mark.parametrize("clusters", [1, 12])
@pytest.mark.parametrize(
    ("url", "queries"),
    [
        ("/events/", 11),
        ("/events/?sort=reason&q=back", 17),
        ("/events/chart/", 10),
        ("/events/?view=patterns", 16),
        ("/api/v1/events", 9),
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


def test_a_deployments_story_has_its_replica_sets_and_pods_and_says_so(snapshot, admin_client):
    own = ["Deployment/web", "ReplicaSet/web-7d9c5b6f4", "Pod/web-7d9c5b6f4-x2x9z"]
    others = [
        "Service/web",
        "ReplicaSet/web-api-7d9c5b6f4",
        "Pod/web-api-7d9c5b6f4-x2x9z",
        "Pod/web-0",
    ]
    store(snapshot, *(event(f"e{n}", first=at(n), about=it) for n, it in enumerate(own + others)))
    store(snapshot, event("far", "elsewhere", about=own[2]))
    query = {"cluster": "prod", "namespace": "default", "kind": "Deployment", "name": "web"}
    page = admin_client.get("/events/object/", query)
    assert [f"{it.kind}/{it.object}" for it in page.context["rows"].events] == own
    assert "matched by their generated names" in page.text


@pytest.mark.parametrize("length", [47, 52, 57, 63])
def test_a_pod_whose_name_was_cut_is_still_in_the_story(snapshot, length):
    name = "a" * length
    store(snapshot, event(about=f"Pod/{f'{name}-7d9c5b6f44-'[:58]}x2x9z"))
    assert story(snapshot, "default", "Deployment", name).count() == 1


@pytest.mark.parametrize(
    ("outcome", "warnings", "gap", "expected"),
    [
        ("ok", 0, False, "ok None"),
        ("ok", 2, False, "warn 2 warnings"),
        ("ok", 0, True, "unknown Unknown"),
        ("forbidden", 0, False, "unknown Unknown"),
        ("unreachable", 1, False, "warn At least 1 warning"),
    ],
)
def test_no_warnings_is_good_news_only_under_watch(db, outcome, warnings, gap, expected):
    now, cluster = timezone.now(), Cluster.objects.create(name="prod")
    cluster.sources.update(outcome=outcome, last_success=now)
    store(cluster, event("old"), *(event(f"e{n}", first=now) for n in range(warnings)))
    if gap:
        cluster.record_gap("events", now - timedelta(minutes=9), now, "Rebuilt.")
    summary = summaries("events")[cluster.pk]
    assert f"{summary.tone} {summary.text}" == expected


def test_a_page_says_when_only_some_namespaces_are_read(admin_client):
    cluster = Cluster.objects.create(name="tenant", namespaces=["shop"])
    cluster.sources.update(outcome="ok", last_success=timezone.now())
    assert "Only some namespaces are read" in admin_client.get("/events/").text
    assert "In the listed namespaces" in admin_client.get("/").text

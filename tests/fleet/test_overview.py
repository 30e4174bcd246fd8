from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from collectors.clusters.models import Cluster
from tests.events.fixtures import event, store


def add(name, outcome="ok", age=timedelta(), **fields):
    cluster = Cluster.objects.create(name=name, kubernetes_version="v1.30.2", **fields)
    cluster.sources.update(outcome="not_installed")
    polled = cluster.sources.filter(name__in=["version", "events"])
    polled.update(outcome=outcome, last_success=timezone.now() - age)
    return cluster


def listed(client, **query):
    return [row.cluster.name for row in client.get("/", query).context["rows"]]


def test_with_no_clusters_it_leads_to_the_first(admin_client):
    assert 'href="/admin/clusters/cluster/add/"' in admin_client.get("/").text


def test_the_worst_come_first_and_labels_narrow_the_list(admin_client):
    add("calm", labels={"env": "prod"})
    add("down", "unreachable", labels={"env": "dev"})
    store(add("noisy", labels={"env": "prod"}), event(first=timezone.now()))
    assert listed(admin_client) == ["down", "noisy", "calm"]
    assert listed(admin_client, sort="cluster", label="env=prod") == ["calm", "noisy"]
    assert admin_client.get("/", {"sort": "age"}).status_code == 422


def test_a_cluster_that_stopped_being_polled_is_stale_everywhere(admin_client):
    add("left", age=timedelta(hours=2))
    for url in ("/", "/clusters/left/", "/events/"):
        assert "Stale" in admin_client.get(url).text
    (item,) = admin_client.get("/api/v1/clusters").json()["items"]
    assert (item["kubernetes_version"], item["openshift_version"]) == ("v1.30.2", None)
    assert {it["name"]: it["state"] for it in item["sources"]}["events"] == "stale"


@pytest.mark.parametrize("url", ["/", "/api/v1/clusters", "/admin/clusters/cluster/"])
def test_more_clusters_make_no_more_queries(admin_client, django_assert_num_queries, url):
    def add_pair(number):
        snapshot = {"access": "snapshot", "captured_at": timezone.now()}
        for cluster in (add(f"live-{number}"), add(f"snapshot-{number}", **snapshot)):
            store(cluster, event(first=timezone.now()))

    add_pair(0)
    with CaptureQueriesContext(connection) as queries:
        admin_client.get(url)
    expected = len(queries)
    for number in range(1, 6):
        add_pair(number)
    with django_assert_num_queries(expected):
        assert admin_client.get(url).status_code == 200


def test_an_api_list_pages_by_cursor(admin_client):
    for name in "cab":
        add(name)
    first = admin_client.get("/api/v1/clusters", {"limit": 2}).json()
    second = admin_client.get("/api/v1/clusters", {"limit": 2, "cursor": first["next"]}).json()
    assert [item["name"] for item in first["items"] + second["items"]] == ["a", "b", "c"]
    assert second["next"] is None


def test_the_api_docs_load_nothing_from_elsewhere(transactional_db, page, live_server):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto("/api/v1/docs")
    page.get_by_text("/api/v1/events").click()
    page.get_by_text("Part of the message or the object's name.").wait_for()
    assert all(url.startswith((live_server.url, "data:")) for url in requests)

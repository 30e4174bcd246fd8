from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from collectors.clusters.models import Cluster, Heartbeat
from collectors.findings.assessing import assess_cluster
from collectors.findings.models import Assessment
from dashboard.fleet import views
from tests.events.fixtures import event, store


def add(name, outcome="ok", age=timedelta(), **fields):
    cluster = Cluster.objects.create(name=name, **{"kubernetes_version": "v1.30.2", **fields})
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
    admin_client.get(url)
    with CaptureQueriesContext(connection) as queries:
        admin_client.get(url)
    expected = len(queries)
    for number in range(1, 6):
        add_pair(number)
    admin_client.get(url)
    with django_assert_num_queries(expected):
        assert admin_client.get(url).status_code == 200


@pytest.mark.parametrize(
    ("sort", "names"),
    [
        ("-worst", "down noisier noisy calm"),
        ("worst", "calm noisy noisier down"),
        ("-cluster", "noisy noisier down calm"),
        ("version", "noisy calm noisier down"),
        ("-status", "down calm noisier noisy"),
        ("-events", "noisier noisy down calm"),
    ],
)
def test_each_column_sorts(admin_client, sort, names):
    add("calm")
    add("down", "unreachable", openshift_version="4.19.1", kubernetes_version="")
    store(add("noisy", kubernetes_version="v1.9.0"), event(first=timezone.now()))
    store(add("noisier"), *(event(name, first=timezone.now()) for name in "ab"))
    assert listed(admin_client, sort=sort) == names.split()


def test_each_number_of_the_headline_leads_to_as_many_rows(admin_client):
    add("down", "unreachable")
    add("paused", paused=True)
    add("new", "pending")
    counts = admin_client.get("/").context["counts"]
    assert (counts["all"], counts["attention"], counts["unknown"]) == (3, 1, 2)
    assert listed(admin_client, show="attention") == ["down"]
    assert sorted(listed(admin_client, show="unknown")) == ["new", "paused"]
    assert listed(admin_client, q=" PAUS ") == ["paused"]


@pytest.mark.parametrize("label", ["1=1", "a.b/c=true", 'say="hi"', "empty=", "1"])
def test_any_label_can_be_filtered_by(admin_client, label):
    add("odd", labels={"1": "1", "a.b/c": "true", "say": '"hi"', "empty": ""})
    add("other", labels={"a.b/c": "false", "say": "hi", "empty": "no"})
    assert listed(admin_client, label=label) == ["odd"]


def test_a_page_leaves_a_backlog_to_the_workers_or_starts_on_it_and_says_so(
    admin_client, monkeypatch
):
    monkeypatch.setattr(views, "PAGE_SECONDS", 0)
    for name in "abc":
        add(name, "unreachable")
    Heartbeat.objects.create()
    assert "3 clusters still wait to be assessed" in admin_client.get("/").text
    Heartbeat.objects.update(worker_at=timezone.now() - timedelta(minutes=2))
    response = admin_client.get("/")
    assert "2 clusters still wait to be assessed" in response.text
    assert (response.context["counts"]["attention"], response.context["counts"]["unknown"]) == (
        1,
        2,
    )
    assert [row.collection.text for row in response.context["rows"]] == [
        "Unreachable",
        "Unknown",
        "Unknown",
    ]


@pytest.mark.slow
def test_1001_snapshots_open_on_every_list(admin_client):
    now = timezone.now()
    first, *others = Cluster.objects.bulk_create(
        Cluster(name=f"s{n}", access="snapshot", captured_at=now - timedelta(hours=n))
        for n in range(1001)
    )
    # They are all empty, so one is judged, and the others get copies of its answers.
    assess_cluster(first)
    answers = list(Assessment.objects.values())
    Assessment.objects.bulk_create(
        Assessment(**answer | {"id": None, "cluster_id": it.pk})
        for it in others
        for answer in answers
    )
    for url in (
        "/upgrades/",
        "/timeline/",
        "/findings/",
        "/removals/",
        "/policies/",
        "/kubelet/",
        "/events/",
    ):
        assert admin_client.get(url).status_code == 200, url
    assert len(listed(admin_client)) == 50
    assert len(listed(admin_client, page=21)) == 1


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
    page.get_by_role("link", name="/api/v1/events", exact=True).click()
    page.get_by_text("Part of the message or the object's name.").wait_for()
    assert all(url.startswith((live_server.url, "data:")) for url in requests)

import csv
import html
import io
import re

import pytest
from django.contrib.auth.models import Group
from playwright.sync_api import expect

from collectors.clusters.models import Cluster
from tests.answers import summaries
from tests.kubelet.objects import as_text, config, node, pool

OLD = config("maxPods: 500", "dense", suffix="")
NEW = config("systemReserved: {memory: 1GB}, podPidsLimit: 8192", "reserve", suffix="1")
QUERIES = {
    "/kubelet/": 7,
    "/kubelet/pools/": 7,
    "/kubelet/pools/east/?pool=worker": 7,
    "/kubelet/check/?cluster=east&config=dense": 9,
    "/api/v1/kubelet": 4,
}


@pytest.fixture
def fleet(snapshot):
    workers = (node(f"worker-{number}") for number in range(3))
    routers = (node(f"router-{number}", roles=["infra"]) for number in range(2))
    machines = pool(), pool("infra", machines=2), *workers, *routers
    return snapshot(OLD, NEW, *machines), snapshot(OLD, *machines, name="west")


def words(response):
    assert response.status_code == 200
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


def test_the_findings_page_leads_with_the_count_and_puts_errors_first(admin_client, fleet):
    text = words(admin_client.get("/kubelet/"))
    assert "1 error and 1 warning in 3 KubeletConfigs" in text
    assert text.index("reserved-quantity") < text.index("hidden-config")


def test_the_page_its_csv_and_the_api_give_the_same_rows(admin_client, fleet):
    query = "?cluster=east&effect=ignored"
    (item,) = admin_client.get(f"/api/v1/kubelet{query}").json()["items"]
    download = admin_client.get(f"/kubelet/{query}&format=csv").getvalue().decode()
    assert list(csv.DictReader(io.StringIO(download))) == [item | {"owner": ""}]
    assert (item["cluster"], item["object"], item["severity"]) == ("east", "dense", "warning")
    assert item["message"] in words(admin_client.get(f"/kubelet/{query}"))


def test_the_api_pages_through_every_finding_once(admin_client, fleet):
    first = admin_client.get("/api/v1/kubelet?limit=1").json()
    second = admin_client.get(f"/api/v1/kubelet?limit=1&cursor={first['next']}").json()
    assert [page["items"][0]["object"] for page in (first, second)] == ["dense", "reserve"]
    assert second["next"] is None


@pytest.mark.parametrize(
    "url",
    [
        "/api/v1/kubelet?colour=red",
        "/api/v1/kubelet?effect=fatal",
        "/kubelet/?sort=colour",
        "/kubelet/pools/?page=x",
        "/kubelet/pools/east/?colour=red",
        "/kubelet/check/?colour=red",
    ],
)
def test_a_bad_parameter_is_a_422(admin_client, fleet, url):
    assert admin_client.get(url).status_code == 422


def test_a_pool_tells_what_wins_what_was_lost_and_how_it_differs(admin_client, fleet):
    text = words(admin_client.get("/kubelet/pools/east/?pool=worker"))
    assert "is configured by reserve" in text
    assert "3 nodes, 1 at a time and 2 of infra, which inherits from it" in text
    assert "maxPods dense 500 250" in text
    assert "maxPods 250 in 1 cluster east 500 in 1 cluster west" in text
    assert "podPidsLimit 8192 reserve" in text
    assert "maxPods 250 OpenShift's template" in text


def test_a_hidden_cluster_answers_as_a_missing_one(client, django_user_model, fleet):
    fleet[0].groups.add(Group.objects.create(name="east-only"))
    client.force_login(django_user_model.objects.create_user("viewer"))
    for url in "/kubelet/", "/kubelet/pools/", "/kubelet/pools/west/", "/kubelet/check/":
        assert not re.search(r"\beast\b|8192", words(client.get(url)))
    assert client.get("/api/v1/kubelet").json()["items"] == []
    for name in "east", "nowhere":
        assert client.get(f"/kubelet/pools/{name}/").status_code == 404
        assert client.get(f"/kubelet/check/?cluster={name}&config=dense").status_code == 404
        assert client.post("/kubelet/check/", {"cluster": name, "text": "a"}).status_code == 422


@pytest.mark.parametrize(("url", "queries"), QUERIES.items())
def test_the_queries_do_not_grow_with_the_fleet(
    admin_client, fleet, snapshot, django_assert_num_queries, url, queries
):
    for number in range(5):
        snapshot(OLD, pool(), name=f"more-{number}")
    with django_assert_num_queries(queries + 1):
        admin_client.get(url)
    with django_assert_num_queries(queries):
        admin_client.get(url)


def test_text_from_a_cluster_stays_text(admin_client, snapshot):
    odd = "<img src=x>"
    snapshot(config(name=odd, kubeletConfig={odd: 1, "podCIDR": odd}), pool(), pool(odd))
    for url in *list(QUERIES)[:3], f"/kubelet/check/?cluster=east&config={odd}":
        page = admin_client.get(url).text
        assert (odd in page, html.escape(odd) in page) == (False, True)


def generated(*names):
    return pool(configuration={"source": [{"name": name} for name in ("00-worker", *names)]})


@pytest.mark.parametrize(
    ("objects", "tone", "text"),
    [
        ([OLD, NEW, pool(), node()], "bad", "1 error"),
        ([config("maxPod: 1"), pool()], "warn", "1 warning"),
        ([OLD, generated("99-worker-generated-kubelet")], "ok", "No findings"),
        ([generated("97-worker-generated-kubelet")], "ok", "No configs"),
        ([generated("99-worker-generated-kubelet")], "unknown", "Unknown"),
        ([OLD], "unknown", "Unknown"),
        ([], "unknown", "Unknown"),
    ],
)
def test_the_fleet_column_is_green_only_on_evidence(snapshot, objects, tone, text):
    cluster = snapshot(*objects)
    summary = summaries("kubelet")[cluster.pk]
    assert (str(summary.tone), summary.text) == (tone, text)


@pytest.mark.parametrize(
    ("outcome", "tone"),
    [("pending", "unknown"), ("forbidden", "unknown"), ("not_installed", "none")],
)
def test_a_source_that_was_not_read_is_never_good_news(db, outcome, tone):
    cluster = Cluster.objects.create(name="live")
    cluster.sources.update(outcome=outcome)
    assert str(summaries("kubelet")[cluster.pk].tone) == tone


def paste(client, *objects, **fields):
    return words(client.post("/kubelet/check/", {"text": as_text(*objects), **fields}))


def test_a_new_config_shows_what_it_would_roll_and_hide(admin_client, fleet):
    text = paste(admin_client, config("podPidsLimit: 2048"), cluster="west")
    assert "Applying it would drain and reboot 5 nodes" in text
    assert "maxPods 500 250" in text
    assert "On worker, tuning comes later and replaces this config whole" in text


def test_an_edit_keeps_its_place_so_editing_a_hidden_config_changes_nothing(admin_client, fleet):
    text = paste(admin_client, config("maxPods: 600", "dense"), cluster="east")
    assert "hidden-config" in text
    assert "It changes no pool's settings." in text


def test_a_refused_edit_rolls_nothing(admin_client, fleet):
    text = paste(admin_client, config("maxPods: many", "dense"), cluster="west")
    assert "It would be refused, so no node would change." in text


@pytest.mark.parametrize(
    ("edit", "change"),
    [
        (config("maxPods: 500, port: 10250", "dense"), "port 10250 (default) 10250"),
        (config("maxPods: 500", "dense", tlsSecurityProfile={"type": "Old"}), "{type: Old}"),
    ],
)
def test_whatever_changes_the_file_on_the_nodes_rolls_them(admin_client, fleet, edit, change):
    text = paste(admin_client, edit, cluster="west")
    assert ("reboot 5 nodes" in text, change in text) == (True, True)


def test_a_paste_is_held_against_the_clusters_nodes_and_release(admin_client, fleet):
    greedy = config("kubeReserved: {memory: 20Gi}, failSwapOn: false", "dense")
    assert "no nodes are at hand" in paste(admin_client, greedy)
    text = paste(admin_client, greedy, cluster="west")
    assert "worker-0, the smallest node of worker, has 16Gi" in text
    assert "forbidden-field" not in text
    assert "forbidden-field" in paste(admin_client, greedy, cluster="west", release="4.21")


def test_a_paste_says_what_is_not_known_of_the_cluster(admin_client, snapshot):
    unsized = generated("99-worker-generated-kubelet") | {"status": {"conditions": []}}
    snapshot(unsized)
    text = paste(admin_client, config("maxPods: 300"), cluster="east")
    assert "No findings in what could be checked" in text
    assert "KubeletConfigs may be missing from the files of east" in text
    assert "drain and reboot an unknown number of nodes" in text


@pytest.mark.parametrize(
    ("fields", "status", "message"),
    [
        ({"text": "a: [\n"}, 200, "not valid YAML"),
        ({"text": "maxPods: 500"}, 200, "no Kubernetes object here"),
        ({"text": "apiVersion: v1\nkind: Pod"}, 200, "There is no KubeletConfig"),
        ({"text": "a" * 50_001}, 422, "Paste at most 50,000 characters"),
        ({"text": f"[&a {{apiVersion: v1, kind: Pod}}{', *a' * 200}]"}, 200, "at most 200 objects"),
        ({"text": "a", "release": "new"}, 422, "is not a version"),
    ],
)
def test_a_paste_that_cannot_be_checked_says_why(admin_client, fields, status, message):
    response = admin_client.post("/kubelet/check/", fields)
    assert (response.status_code, message in response.text) == (status, True)


def test_findings_appear_under_their_lines_as_one_types(page, fleet):
    page.goto("/kubelet/")
    page.get_by_role("link", name="reserve", exact=True).click()
    expect(page.locator(".line.bad")).to_contain_text("memory: 1GB")
    expect(page.locator(".line.bad + .remark")).to_contain_text("Write 1Gi.")
    editor = page.get_by_label("KubeletConfig or KubeletConfiguration")
    editor.fill(editor.input_value().replace("1GB", "1Gi"))
    expect(page.get_by_role("heading", level=1)).to_have_text("No findings")
    expect(page.get_by_text("Applying it would drain and reboot 5 nodes")).to_be_visible()

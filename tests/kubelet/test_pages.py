import csv
import html
import io
import re

import pytest
from django.contrib.auth.models import Group
from playwright.sync_api import expect

from collectors.clusters.models import Cluster
from tests.answers import assess
from tests.kubelet.objects import OLD, config, pool, pool_with
from tests.kubelet.pages import words

QUERIES = {
    "/kubelet/": 11,
    "/kubelet/pools/": 16,
    "/kubelet/pools/east/?pool=worker": 14,
    "/kubelet/check/?cluster=east&config=dense": 12,
    "/api/v1/kubelet": 5,
}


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
        "/api/v1/kubelet?severity=info",
        "/api/v1/kubelet?cursor=WzFd",
        "/kubelet/?sort=colour",
        "/kubelet/pools/?sort=effect",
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
    assert "maxPods 250 in east 500 in west" in text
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
    assess()
    with django_assert_num_queries(queries):
        admin_client.get(url)


def test_text_from_a_cluster_stays_text(admin_client, snapshot):
    odd = "<img src=x>"
    snapshot(config(name=odd, kubeletConfig={odd: 1, "podCIDR": odd}), pool(), pool(odd))
    for url in *list(QUERIES)[:3], f"/kubelet/check/?cluster=east&config={odd}":
        page = admin_client.get(url).text
        assert (odd in page, html.escape(odd) in page) == (False, True)


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("", "east/reserve apac/typo east/dense"),
        ("sort=-effect", "apac/typo east/dense east/reserve"),
        ("sort=config", "apac/typo east/dense east/reserve"),
        ("sort=-config", "east/reserve east/dense apac/typo"),
        ("sort=field", "east/dense apac/typo east/reserve"),
        ("sort=-field", "east/reserve apac/typo east/dense"),
        ("severity=warning", "apac/typo east/dense"),
        ("effect=breaks-node&effect=refused", "east/reserve"),
        ("rule=unknown-field&rule=hidden-config&cluster=east&cluster=west", "east/dense"),
        ("config=typo", "apac/typo"),
        ("q=+EAST+quantity+", "east/reserve"),
        ("q=%25", ""),
        ("label=env=prod", "apac/typo"),
    ],
)
def test_findings_are_filtered_and_sorted(admin_client, fleet, snapshot, query, wanted):
    apac = snapshot(config("maxPod: 1", "typo"), pool(), name="apac")
    Cluster.objects.filter(pk=apac.pk).update(labels={"env": "prod"})
    rows = admin_client.get(f"/kubelet/?{query}").context["findings"]
    assert [f"{cluster}/{finding.object}" for cluster, finding in rows] == wanted.split()
    download = admin_client.get(f"/kubelet/?{query}&format=csv").getvalue().decode()
    rows = csv.DictReader(io.StringIO(download))
    assert [f"{row['cluster']}/{row['object']}" for row in rows] == wanted.split()


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("", "west/gpu east/infra east/worker west/infra west/worker"),
        ("sort=-trouble", "west/infra west/worker east/infra east/worker west/gpu"),
        ("sort=-cluster", "west/gpu west/infra west/worker east/infra east/worker"),
        ("sort=pool", "west/gpu east/infra west/infra east/worker west/worker"),
        ("sort=nodes", "west/gpu east/infra west/infra east/worker west/worker"),
        ("sort=-nodes", "east/worker west/worker east/infra west/infra west/gpu"),
        ("cluster=east&q=inf", "east/infra"),
        ("pool=worker&setting=maxPods&value=500", "west/worker"),
    ],
)
def test_pools_are_filtered_and_sorted(admin_client, fleet, snapshot, query, wanted):
    snapshot(pool("gpu") | {"status": {"conditions": []}}, name="west")
    rows = admin_client.get(f"/kubelet/pools/?{query}").context["page"]
    assert [f"{row.cluster_name}/{row.name}" for row in rows] == wanted.split()


def test_a_common_value_links_to_its_pools_and_a_rare_one_names_them(admin_client, snapshot):
    snapshot(pool_with(), name="stock")
    snapshot(pool_with("99-worker-generated-kubelet"), name="unknown")
    for number in range(5):
        snapshot(OLD, pool(), name=f"dense-{number}")
    response = admin_client.get("/kubelet/pools/")
    assert "worker maxPods 500 in 5 clusters 250 in stock" in words(response)
    link = html.unescape(re.search(r'href="([^"]+)">5 clusters', response.text)[1])
    assert admin_client.get(link).context["total"] == 5


def test_a_setting_that_two_configs_lose_is_one_lost_setting(admin_client, snapshot):
    configs = config("maxPods: 300", "a"), config("maxPods: 400", "b"), config(name="c")
    snapshot(*configs, pool())
    assert "c 1 setting " in words(admin_client.get("/kubelet/pools/")) + " "


def test_a_generated_config_that_nothing_explains_is_not_shown_as_stock(admin_client, live):
    live(pool_with("99-worker-generated-kubelet-1"), pool_with(name="master"))
    text = words(admin_client.get("/kubelet/pools/live/?pool=worker"))
    assert "worker in live has a kubelet config that nothing explains" in text
    assert "No KubeletConfig explains 99-worker-generated-kubelet-1" in text
    assert "OpenShift's own settings" in words(admin_client.get("/kubelet/pools/live/?pool=master"))
    text = words(admin_client.get("/kubelet/pools/"))
    assert "worker live 3 Updated Unknown master live 3 Updated None" in text


@pytest.mark.parametrize(("outcome", "paused"), [("unreachable", False), ("ok", True)])
def test_no_page_gives_good_news_on_doubtful_evidence(admin_client, live, outcome, paused):
    def good_news():
        pages = "/kubelet/", "/kubelet/pools/", "/kubelet/pools/live/?pool=master"
        texts = [words(admin_client.get(url)) for url in pages]
        texts.append(words(admin_client.get("/kubelet/check/?cluster=live&config=dense")))
        good = "No findings|Updated|None(?! known| the kubelet)|OpenShift's own|changes no pool"
        return [bool(re.search(good, text)) for text in texts]

    live(OLD, pool(), pool("master"))
    assert good_news() == [True] * 4
    Cluster.objects.update(paused=paused)
    live(OLD, pool(), pool("master"), outcome=outcome)
    assert good_news() == [False] * 4


@pytest.mark.parametrize("objects", [[OLD], [], [pool_with("99-worker-generated-kubelet")]])
def test_one_cluster_that_could_not_be_checked_makes_the_headline_unknown(
    admin_client, snapshot, objects
):
    snapshot(OLD, pool(), name="clean")
    snapshot(*objects)
    assert "No findings" not in words(admin_client.get("/kubelet/"))
    assert "No findings" in words(admin_client.get("/kubelet/?cluster=clean"))


def test_a_deleted_cluster_leaves_the_lists_at_once(admin_client, fleet):
    assess()
    fleet[0].retire()
    assert admin_client.get("/api/v1/kubelet").json()["items"] == []
    assert "No findings in 1 KubeletConfig" in words(admin_client.get("/kubelet/"))
    assert admin_client.get("/kubelet/pools/").context["total"] == 2


def test_the_tables_are_readable_on_a_phone(page, fleet):
    page.set_viewport_size({"width": 390, "height": 800})
    checker = "/kubelet/check/?cluster=west&config=dense"
    for url in "/kubelet/", "/kubelet/pools/", "/kubelet/pools/east/?pool=worker", checker:
        page.goto(url)
        if url == checker:
            editor = page.get_by_label("KubeletConfig or KubeletConfiguration")
            editor.fill(editor.input_value().replace("500", "400"))
            expect(page.get_by_role("table")).to_be_visible()
        overflows = "all => all.some(one => one.scrollWidth > one.clientWidth + 1)"
        assert not page.locator("html, main table").evaluate_all(overflows), url
        widths = "all => all.map(cell => cell.offsetWidth)"
        assert min(page.locator("main td:visible").evaluate_all(widths)) > 150, url

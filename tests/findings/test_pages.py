"""The findings page, its CSV and its API route."""

import csv
import html
import io
import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import Group
from django.utils import timezone
from playwright.sync_api import expect

from collectors.clusters.models import Cluster
from collectors.subjects.judgement import Severity
from dashboard.access.models import User
from tests.findings.conftest import polled, problem


@pytest.fixture
def fleet(judge):
    """One warning on seven clusters, an old error on one, and a failing source on another."""
    clusters = [polled(f"c{n}", labels={"env": "prod" if n < 3 else "dev"}) for n in range(7)]
    common = problem("common", check="typo", severity=Severity.WARNING)
    for cluster in clusters:
        judge.report(cluster, common)
    judge.report(clusters[0], common, problem("old", since=timezone.now() - timedelta(days=9)))
    clusters[6].sources.filter(name="events").update(outcome="error", error="HTTP 500")
    return clusters


def headline(response):
    return " ".join(
        re.sub("<.*?>", "", re.search("<h1>(.*?)</h1>", response.text, re.S)[1]).split()
    )


def test_one_problem_on_many_clusters_is_one_row_and_the_worst_come_first(fleet, admin_client):
    response = admin_client.get("/findings/")
    rows = [(it.first.finding.name, it.count, it.clusters) for it in response.context["groups"]]
    assert rows == [("old", 1, 1), ("events", 1, 1), ("common", 7, 7)]
    assert headline(response) == "2 errors and 7 warnings are open, from 3 problems"
    link = html.unescape(re.search(r'href="([^"]+)">7 clusters', response.text)[1])
    members = admin_client.get(link).context["members"]
    assert [member.finding.cluster for member in members] == fleet


def test_a_hubs_findings_count_for_their_managed_clusters(judge, admin_client):
    replicas = [problem(key=f"{n}{part}", managed_cluster=n) for n in "abc" for part in "12"]
    judge.report(polled("hub"), *replicas)
    (group,) = admin_client.get("/findings/").context["groups"]
    assert (group.count, group.clusters) == (6, 3)


def test_a_managed_cluster_leads_to_what_its_hub_reports(judge, admin_client, client):
    hub = polled("hub")
    polled("east")
    judge.report(hub, *(problem(key=name, managed_cluster=name) for name in ("east", "edge")))
    admin_client.get("/findings/")
    for url in "/findings/?cluster=east", "/findings/?cluster=edge", "/clusters/east/":
        link = re.search(r'Hubs report <a href="([^"]+)">1 finding<', admin_client.get(url).text)
        assert admin_client.get(f"/findings/?{link[1].partition('?')[2]}").context["total"] == 1
    assert headline(admin_client.get("/findings/?cluster=east")) == "Only hubs report such findings"

    hub.groups.add(Group.objects.create(name="others"))
    client.force_login(User.objects.create(username="viewer"))
    assert "Hubs report" not in client.get("/clusters/east/").text


def test_a_row_names_its_object_and_its_check_keeps_the_other_filters(judge, admin_client):
    judge.report(polled("east"), problem("big-pods", title="A config is wrong"))
    for url in "/findings/?cluster=east", "/clusters/east/":
        text = admin_client.get(url).text
        assert ">big-pods<" in text
        assert 'href="/findings/?cluster=east&amp;subject=kubelet&amp;check=max-pods"' in text


def test_a_clusters_page_says_when_it_leaves_findings_out(judge, admin_client):
    judge.report(polled("east"), *(problem(f"config-{n}") for n in range(10)))
    text = admin_client.get("/clusters/east/").text
    assert re.search("These are the first 5.*Show all 10", text)


@pytest.mark.parametrize(
    ("query", "total"),
    [
        ("", 9),
        ("subject=sources", 1),
        ("check=typo&check=error", 8),
        ("severity=error", 2),
        ("cluster=c0&cluster=c1", 3),
        ("label=env=prod", 4),
        ("label=env=prod&label=env=dev", 9),
        ("label=env&label=zone", 0),
        ("age=24h", 8),
        ("age=over-7d", 1),
        ("q=+http+500+", 1),
        ("state=closed", 0),
    ],
)
def test_the_headline_the_rows_and_the_csv_agree(fleet, admin_client, query, total):
    context = admin_client.get(f"/findings/?{query}").context
    text = b"".join(admin_client.get(f"/findings/?{query}&format=csv").streaming_content).decode()
    assert context["total"] == sum(group.count for group in context["groups"]) == total
    assert len(list(csv.DictReader(io.StringIO(text)))) == total


def test_what_closed_lately_has_its_own_tab(fleet, judge, admin_client):
    admin_client.get("/findings/")
    judge.report(fleet[0])
    response = admin_client.get("/findings/?state=closed")
    assert response.context["by_state"] == {"open": 7, "closed": 2}
    assert headline(response) == "1 error and 1 warning closed lately"
    assert "Mend it." not in response.text


def test_an_empty_list_is_good_news_only_on_complete_evidence(judge, admin_client):
    east = polled("east")
    assert headline(admin_client.get("/findings/?subject=kubelet")) == (
        "No such finding is open in 1 cluster"
    )
    east.paused = True
    east.save()
    response = admin_client.get("/findings/?subject=kubelet")
    assert headline(response) == "No such finding is known, but evidence is missing"
    assert "Polling is paused." in response.text


@pytest.mark.parametrize("subject", ["", "health", "removals", "upgrades", "policies", "kubelet"])
def test_a_subject_that_no_file_told_of_is_not_all_clear(admin_client, subject):
    snapshot = Cluster.objects.create(name="odd", access="snapshot", captured_at=timezone.now())
    response = admin_client.get("/findings/", {"cluster": snapshot.name, "subject": subject})
    assert headline(response).endswith("finding is known, but evidence is missing")
    assert '<a href="/?cluster=odd">The fleet page</a> says what is unknown' in response.text


def test_the_api_pages_through_every_finding_once(fleet, admin_client, listed):
    seen, query = [], {"limit": 2}
    while query.get("cursor", "") is not None:
        answer = admin_client.get("/api/v1/findings", query).json()
        seen, query["cursor"] = seen + answer["items"], answer["next"]
    assert seen == listed()
    assert [item["severity"] for item in seen] == ["error"] * 2 + ["warning"] * 7
    keys = "id cluster subject check severity kind namespace name message fix since until confirmed"
    assert set(keys.split()) <= set(seen[0])


@pytest.mark.parametrize("url", ["/findings/", "/api/v1/findings"])
@pytest.mark.parametrize(
    "query",
    [
        "subject=nodes",
        "subject=events",
        "severity=high",
        "state=gone",
        "age=2",
        "cursor=x",
        "group=1e99",
    ],
)
def test_a_bad_parameter_is_named(admin_client, url, query):
    response = admin_client.get(f"{url}?{query}")
    assert response.status_code == 422
    assert query.partition("=")[0] in response.text


def test_a_hidden_clusters_findings_are_not_counted(fleet, client):
    fleet[0].groups.add(Group.objects.create(name="others"))
    client.force_login(User.objects.create(username="viewer"))
    response = client.get("/findings/")
    assert headline(response) == "1 error and 6 warnings are open, from 2 problems"
    assert "c0" not in {item["cluster"] for item in client.get("/api/v1/findings").json()["items"]}


def test_a_clusters_text_stays_text(judge, admin_client):
    text = "=<b>bold</b>"
    judge.report(polled("east"), problem(title=text, message=text, fix=text))
    assert "<b>" not in admin_client.get("/findings/").text
    assert f'"\'{text}"'.encode() in b"".join(admin_client.get("/findings/?format=csv"))


@pytest.mark.parametrize(("url", "queries"), [("/findings/", 20), ("/api/v1/findings", 9)])
@pytest.mark.parametrize("more", [0, 30])
def test_more_findings_make_no_more_queries(
    fleet, judge, admin_client, django_assert_num_queries, url, queries, more
):
    for number in range(more):
        judge.report(polled(f"more-{number}"), problem(f"own-{number}"))
    admin_client.get(url)
    with django_assert_num_queries(queries):
        admin_client.get(url)


def test_a_row_opens_and_filters_keep_the_address(fleet, page):
    page.goto("/findings/")
    page.get_by_text("common is wrong").click()
    expect(page.locator(".members li")).to_have_count(5)
    page.get_by_label("Label").fill("env=prod")
    page.get_by_label("Label").press("Enter")
    expect(page.locator("h1")).to_contain_text("1 error and 3 warnings")
    page.get_by_role("link", name="3 clusters").click()
    expect(page.locator(".findings tbody tr")).to_have_count(3)
    page.go_back()
    expect(page.get_by_label("Label")).to_have_value("env=prod")
    page.get_by_label("Cluster").fill("c")
    expect(page.locator("#cluster-names option")).to_have_count(7)

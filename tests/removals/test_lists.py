"""The list of clusters, the worklist and the API, which are paged in the database."""

import html
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.findings import answers
from collectors.findings.validity import mark_outdated
from collectors.removals.models import CallerRollup, Fact, VerdictRollup, holding_for
from collectors.removals.readiness.verdict import assess as assess_readiness
from collectors.removals.store.request_counts import store_request_counts
from collectors.removals.target import parse_target
from dashboard.removals import cluster_list, queries, worklist
from tests.answers import assess
from tests.removals.fleet import rows_of, snapshot, text_of
from tests.removals.made import (
    APP,
    CVO,
    FLOWS,
    FLOWS_2,
    NOW,
    SCALERS,
    audit_event,
    request_count,
    slot,
)

WORKLIST = "/removals/callers/"


def called_by(name, *users, **fields):
    return snapshot(name, *(audit_event(user=user) for user in users), hours=1, **fields)


def work(client, **params):
    shown = client.get(WORKLIST, params).context["work"]
    return [(item.name, item.freed, item.blocked) for item in shown]


def listed(response):
    return [row.cluster.name for row in response.context["rows"]]


def test_the_worklist_ranks_by_the_clusters_that_a_fix_frees(admin_client):
    for number in range(3):
        called_by(f"tangled-{number}", "wide", f"local-{number}")
    for number in range(2):
        called_by(f"simple-{number}", APP, "system:apiserver")
    assert work(admin_client)[:2] == [("shop/scaler", 2, 2), ("wide", 0, 3)]
    assert work(admin_client, sort="-clusters")[0] == ("wide", 0, 3)
    page = text_of(admin_client.get(WORKLIST, {"sort": "-caller"}))
    assert "Fixing shop/scaler frees 2 clusters" in page
    [link] = re.findall(r'href="([^"]+)">2 clusters</a>', page)
    assert listed(admin_client.get(html.unescape(link))) == ["simple-0", "simple-1"]
    assert work(admin_client, q=" SCALER ") == [("shop/scaler", 2, 2)]
    row = rows_of(admin_client.get(WORKLIST, {"format": "csv"}))[0]
    both = "simple-0 simple-1"
    assert [row[it] for it in ("caller", "blocks", "frees", "requests")] == [APP, both, both, "2"]


def test_no_fix_frees_a_cluster_that_refuses_the_upgrade(admin_client):
    cluster = called_by("held", APP, openshift_version="4.12.9")
    Fact.objects.create(cluster=cluster, name="not-upgradeable", value="Not yet", read_at=NOW)
    assert work(admin_client) == [("shop/scaler", 0, 1)]


@pytest.mark.parametrize("plain_clusters", [1, 6], ids=["few clusters", "many clusters"])
def test_a_caller_is_one_row_in_each_clusters_own_numbers(admin_client, plain_clusters):
    snapshot("ocp", audit_event(), audit_event(FLOWS_2), hours=1, openshift_version="4.12.9")
    for number in range(plain_clusters):
        called_by(f"plain-{number}", APP)
    [item] = admin_client.get(WORKLIST, {"target": "1.29"}).context["work"]
    assert item.blocked == plain_clusters + 1
    releases = {api: releases for api, releases, _ in item.advice}
    assert releases == {str(FLOWS): "1.26 / 4.13", str(FLOWS_2): "4.16"}


def test_unnamed_traffic_is_a_different_caller_on_each_cluster(admin_client):
    for name in ("east", "west"):
        store_request_counts(called_by(name), [request_count(FLOWS, {0: slot({}, 4)})], NOW)
    assert sorted(work(admin_client)) == [
        (f"unnamed callers on {it}", 1, 1) for it in ("east", "west")
    ]


@pytest.mark.parametrize(
    ("kubernetes", "openshift"),
    [("1.25", ""), ("", ""), ("", "4.2.1"), ("", "4.9.1"), ("1.26", "4.12.9"), ("", "4.22.20"),
     ("", "4.23.0"), ("", "5.0.1"), ("1.37", "")],
)  # fmt: skip
def test_the_rollups_agree_with_a_fresh_assessment_for_any_target(db, kubernetes, openshift):
    calls = audit_event(), audit_event(FLOWS_2, CVO), audit_event(SCALERS, "kim")
    cluster = snapshot("one", *calls, kubernetes_version=kubernetes, openshift_version=openshift)
    Fact.objects.create(cluster=cluster, name="not-upgradeable", value="", read_at=NOW)
    assess()
    evidence = queries.assessed([cluster])[0].readiness.evidence
    names = [*(f"1.{n}" for n in range(10, 46)), *(f"4.{n}" for n in range(1, 26)), "5.0", "5.1"]
    for target in map(parse_target, names):
        fresh, holding = assess_readiness(evidence, target), holding_for(target.position)
        stored = VerdictRollup.objects.values_list("outcome", "blocking_apis").get(holding)
        assert stored == (fresh.outcome, len(fresh.blocking)), target
        users = {it.user for use in fresh.in_use for it in use.callers if it.needs_work}
        assert sorted(
            CallerRollup.objects.filter(holding).values_list("user", flat=True)
        ) == sorted(users)


def test_the_lists_are_filtered_sorted_and_paged(admin_client, monkeypatch):
    monkeypatch.setattr(cluster_list, "PAGE_SIZE", 2)
    monkeypatch.setattr(worklist, "PAGE_SIZE", 1)
    snapshot("a-calm", labels={"env": "prod"})
    called_by("b-young", kubernetes_version="1.24")
    called_by("c-busy", APP, "kim")

    def shown(**params):
        return listed(admin_client.get("/removals/", params))

    assert (shown(), shown(page=2), shown(page=99)) == (
        ["c-busy", "b-young"],
        ["a-calm"],
        ["a-calm"],
    )
    assert shown(sort="version") == ["b-young", "a-calm"]
    assert shown(verdict="ready") == shown(label="env=prod") == shown(q="CALM") == ["a-calm"]
    assert shown(target="1.24", verdict="past") == ["a-calm", "c-busy"]
    assert "1 of 3 clusters can't upgrade" in text_of(admin_client.get("/removals/?page=2"))
    assert len(rows_of(admin_client.get("/removals/?format=csv"))) == 4
    assert work(admin_client, sort="caller", page=2) == [("shop/scaler", 0, 1)]


def test_the_api_assesses_only_the_clusters_of_its_page(admin_client, monkeypatch):
    for name in "abc":
        called_by(name)
    seen = []
    monkeypatch.setattr(queries, "assess", lambda *it: seen.append(it) or assess_readiness(*it))
    first = admin_client.get("/api/v1/readiness?limit=1").json()
    assert len(seen) == 1
    rest = admin_client.get("/api/v1/readiness", {"cursor": first["next"]}).json()
    assert [item["cluster"] for item in first["items"] + rest["items"]] == ["a", "b", "c"]


def test_an_outdated_rollup_is_not_counted_as_ready(admin_client, monkeypatch):
    snapshot("calm")
    assess()
    mark_outdated(Cluster.objects.all())
    monkeypatch.setattr(answers, "assess_due", lambda *_, **__: 1)
    page = text_of(admin_client.get("/removals/"))
    assert "Readiness isn't known for 1 of 1" in page
    assert "1 cluster is not assessed yet" in page


def test_an_assessment_runs_out_with_its_waiver(east):
    expires_at = timezone.now() + timedelta(days=2)
    east.waivers.create(user=APP, expires_at=expires_at)
    assess()
    assert east.assessments.get(subject="removals").valid_until == expires_at

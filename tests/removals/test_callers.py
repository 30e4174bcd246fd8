import pytest

from collectors.removals.readiness.activity import UNNAMED, merge
from collectors.removals.readiness.owners import owner_of
from collectors.removals.usage import ANYONE, OPEN_WATCH, TrafficSource, Usage
from tests.removals.made import APP, CVO, FLOWS

COUNTS, METRICS, AUDIT = TrafficSource
SA = "system:serviceaccount:"


def used(source, user, hour, requests, verb="get", since=None):
    first = (hour if since is None else since) * 3600 + 60
    return Usage(FLOWS, source, user, "", verb, first, hour * 3600 + 120, requests)


def totals(*usage):
    return {it.user: sum(it.hourly) for it in merge(FLOWS, usage, keep_hours=168)}


@pytest.mark.parametrize(
    ("user", "agents", "owner"),
    [
        (f"{SA}kube-system:generic-garbage-collector", ["kube-controller-manager/v1"], "harmless"),
        (f"{SA}kube-system:namespace-controller", [], "harmless"),
        ("system:kube-controller-manager", [], "harmless"),
        ("system:cluster-policy-controller", [], "harmless"),
        ("system:apiserver", [], "harmless"),
        ("system:apiserver-proxy", [], "workload"),
        ("system:admin", ["kube-scheduler/v1.22.0", "cluster-version-operator/v0"], "harmless"),
        ("system:admin", ["kube-scheduler/v1.22.0", "oc/4.9.0"], "person"),
        ("system:kube-scheduler", [], "platform"),
        (CVO, [], "platform"),
        (f"{SA}openshift-monitoring:kube-state-metrics", [], "platform"),
        (f"{SA}kube-system:cronjob-controller", ["kube-controller-manager/v1"], "platform"),
        ("eks:node-manager", [], "platform"),
        (f"{SA}openshift-operators:strimzi", [], "workload"),
        (f"{SA}openshift-gitops:argocd", [], "workload"),
        (f"{SA}kube-system:kube-state-metrics", ["kube-state-metrics/v2"], "workload"),
        (APP, ["kube-apiserver/v1"], "workload"),
        ("kim@example.com", ["kubectl/v1.25.0"], "person"),
    ],
)
def test_a_callers_owner_follows_from_its_user_and_agents(user, agents, owner):
    assert owner_of(user, tuple(agents)) == owner


def test_overlapping_sources_give_the_largest_count_of_each_hour():
    assert totals(
        used(COUNTS, APP, 10, 5),
        used(COUNTS, APP, 11, 5),
        used(AUDIT, APP, 11, 4),
        used(AUDIT, APP, 11, 4, verb="list"),
        used(METRICS, ANYONE, 11, 8),
    ) == {APP: 13}


def test_what_no_caller_accounts_for_is_unnamed_once():
    rows = used(COUNTS, APP, 10, 5), used(COUNTS, ANYONE, 10, 8), used(METRICS, ANYONE, 10, 7)
    assert totals(*rows) == {APP: 5, UNNAMED: 3}
    assert totals(*rows, used(AUDIT, CVO, 10, 3)) == {APP: 5, CVO: 3}


def test_a_scrape_just_after_the_hour_is_explained_by_the_hour_before():
    assert totals(used(AUDIT, APP, 10, 5), used(METRICS, ANYONE, 11, 5, since=10)) == {APP: 5}


def test_a_named_request_explains_only_one_counted_request():
    scrapes = used(METRICS, ANYONE, 10, 5), used(METRICS, ANYONE, 11, 5, since=10)
    assert totals(used(AUDIT, APP, 10, 5), *scrapes) == {APP: 5, UNNAMED: 5}


def test_one_watch_is_one_request_from_its_opening_to_its_end():
    seen_open = [used(METRICS, ANYONE, hour, 1, OPEN_WATCH) for hour in (10, 11)]
    ended = used(METRICS, ANYONE, 11, 1, "watch")
    assert totals(used(AUDIT, APP, 10, 1, "watch"), *seen_open, ended) == {APP: 1}
    assert UNNAMED in totals(used(AUDIT, APP, 10, 1, "get"), *seen_open)

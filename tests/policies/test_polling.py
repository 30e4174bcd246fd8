"""Against a real API server, with the role in deploy/rbac.yaml. The tests write the statuses."""

from datetime import timedelta

import pytest
import yaml
from django.utils import timezone
from playwright.sync_api import expect

from collectors.findings.assessing import assess_cluster
from collectors.policies.models import Episode, Message
from collectors.subjects.registry import subjects
from collectors.subjects.summary import Tone
from tests.lab.processes import wait_for
from tests.lab.programs import sample
from tests.policies import objects
from tests.policies.objects import BAD, GOOD, acm_10204_pair, conflict, policy, updates
from tests.policies.test_files import CASES
from tests.policies.test_store import stored

_VERSION = {
    "served": True,
    "storage": True,
    "subresources": {"status": {}},
    "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
}


def crd_for(item):
    group, version = item["apiVersion"].split("/")
    plural = f"{item['kind'].lower()}s"
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "names": {"kind": item["kind"], "plural": plural},
            "scope": "Namespaced" if "namespace" in item["metadata"] else "Cluster",
            "versions": [{"name": version, **_VERSION}],
        },
    }


def install(kube, name):
    kube.apply(*filter(None, yaml.safe_load_all(sample(f"crds/{name}.yaml").read_text())))


@pytest.fixture
def lab(kube, connect, request):
    """The hub, read only in the test's own namespace, which names its managed cluster."""
    install(kube, "policies")
    name = request.node.name.removeprefix("test_").replace("_", "-")[:40].strip("-")
    return connect(kube, namespaces=[kube.namespace(name)])


def write(kube, lab, history, skip=0):
    statuses = updates(history, on=lab.namespaces[0])[skip:]
    kube.apply(statuses[0])
    path = f"{kube.path_of(statuses[0])}/status"
    for each in statuses[1:]:
        kube.call("PATCH", path, {"status": each["status"]})


def lately(texts):
    start = timezone.now() - timedelta(seconds=len(texts) / 10)
    return [(start + timedelta(seconds=turn / 10), text) for turn, text in enumerate(texts)]


def forget_cursor(cluster):
    cluster.sources.update(cursor={})


def test_an_api_that_the_cluster_lacks_is_not_installed(kube, connect, poll):
    cluster = connect(kube)
    assert poll(cluster, "subscriptions").state == "not_installed"
    assert cluster.sources.get(name="policies").kind.max_interval == 60


def test_500_updates_between_two_polls_are_500_events_of_one_meaning(kube, lab, poll, items):
    poll(lab, "policies")
    write(kube, lab, lately(acm_10204_pair() * 250))
    for _ in range(2):
        assert poll(lab, "policies").state == "ok"
        (item,) = items()
        assert (item["events"], item["meanings"], item["lower_bound"]) == (500, 1, False)
    assert item["causes"] == {"first": 1, "equivalent": 499}
    assert list(Episode.objects.values_list("kind", "count")) == [("flood", 500)]
    assert (Message.objects.count(), lab.gaps.count()) == (2, 0)


def test_a_change_planted_in_a_flood_is_shown_unfolded(kube, lab, poll, page):
    texts = acm_10204_pair() * 30
    texts[25] = texts[25].replace("v0.2.2", "v0.2.9")
    poll(lab, "policies")
    write(kube, lab, lately(texts))
    poll(lab, "policies")
    page.goto("/policies/")
    page.get_by_label("Clusters of ops.settings").click()
    page.locator("tr.replica a").first.click()
    planted = page.locator(".history tr", has=page.locator(".cause-changed"))
    expect(planted.locator("ins").first).to_contain_text("v0.2.9")
    expect(planted.locator(".folded")).to_have_count(0)
    expect(page.get_by_role("link", name="25 events, 1 meaning")).to_be_visible()
    expect(page.locator(".chart canvas")).to_be_visible()
    for box in page.get_by_role("checkbox").all()[1:]:
        box.check()
    page.get_by_role("button", name="Compare two ticked").click()
    expect(page.get_by_role("heading")).to_contain_text("Something new")


def test_history_that_overflowed_unwatched_is_a_gap(kube, lab, poll, items):
    history = lately([conflict(turn) for turn in range(40)])
    write(kube, lab, history[:3])
    poll(lab, "policies")
    write(kube, lab, history[:12], skip=11)
    forget_cursor(lab)
    poll(lab, "policies")
    assert (items()[0]["events"], items()[0]["lower_bound"], lab.gaps.count()) == (12, False, 0)
    write(kube, lab, history, skip=39)
    forget_cursor(lab)
    poll(lab, "policies")
    assert (items()[0]["events"], items()[0]["lower_bound"]) == (22, True)
    assert list(lab.gaps.values_list("start", "end")) == [(history[11][0], history[30][0])]


@pytest.mark.parametrize("watched", [True, False], ids=["w", "l"])
@pytest.mark.postgresql
def test_deletion_keeps_the_history_and_a_return_is_marked(kube, lab, poll, items, watched):
    def now():
        if not watched:
            forget_cursor(lab)
        poll(lab, "policies")
        return [
            (each["state"], each["events"], each["deleted"], each["recreated"]) for each in items()
        ]

    replica = policy(lately([BAD, GOOD]), on=lab.namespaces[0])
    kube.apply(replica)
    assert now() == [("Compliant", 2, False, False)]
    kube.call("DELETE", kube.path_of(replica))
    assert now() == [("Unknown", 2, True, False)]
    kube.apply(policy(lately([BAD]), on=lab.namespaces[0]))
    assert now() == [("NonCompliant", 3, False, True)]
    kube.call("DELETE", kube.path_of(replica))


@pytest.mark.postgresql
def test_a_dump_and_a_poll_give_the_same_rows(kube, lab, poll, snapshot, read):
    write(kube, lab, lately([GOOD, BAD, *map(conflict, range(12))]))
    poll(lab, "policies")
    path = kube.path_of(policy(on=lab.namespaces[0])).rpartition("/")[0]
    read(dump := snapshot(), *kube.call("GET", path)["items"])
    polled, dumped = stored(lab), stored(dump)
    assert polled["ComplianceEvent"].total() == 10
    assert all(polled[table] == dumped[table] for table in ("ComplianceEvent", "Span", "Message"))


def test_policies_are_unknown_while_their_cluster_is_unavailable_or_gone(kube, lab, poll, items):
    def state_when(status):
        item = objects.managed_cluster(lab.namespaces[0], status, since)
        kube.apply(item) if status else kube.call("DELETE", kube.path_of(item))
        assert poll(lab, "managedclusters").state == "ok"
        return items()[0]["state"]

    since = timezone.now()
    kube.apply(crd_for(objects.managed_cluster("any", "True", since)))
    write(kube, lab, lately([GOOD]))
    poll(lab, "policies")
    states = [state_when(status) for status in ("True", "Unknown", "True", None)]
    assert states == ["Compliant", "Unknown", "Compliant", "Unknown"]


def limit(cluster, namespaces):
    cluster.namespaces = namespaces
    cluster.save()


@pytest.mark.parametrize("unread", [GOOD, BAD], ids=["good", "bad"])
@pytest.mark.postgresql
def test_a_replica_that_is_no_longer_read_makes_its_policy_unknown(
    kube, lab, poll, items, words, unread
):
    (own,) = lab.namespaces
    limit(lab, [own, other := kube.namespace(f"{own}-b")])
    kube.apply(policy(lately([GOOD]), on=own), policy(lately([unread]), on=other))
    poll(lab, "policies")
    limit(lab, [own])
    poll(lab, "policies")
    states = [(it["state"], it["deleted"]) for it in items()]
    assert states == [("Compliant", False), ("Unknown", False)]
    for filters in ({}, {"q": "ops"}):  # The first reads the rollups, and the second doesn't.
        assert "ops.settings Unknown on 1 of 2" in words(**filters)
    assert lab.assessments.get(subject="policies").text.startswith("1 template")


@pytest.mark.parametrize("is_deleted", [False, True], ids=["kept", "deleted"])
def test_only_a_new_list_shows_whether_an_unread_policy_was_deleted(
    kube, lab, poll, items, words, is_deleted
):
    def page():
        return words("/policies/policy/", policy="ops.settings")

    own = lab.namespaces
    poll(lab, "policies")
    write(kube, lab, lately(acm_10204_pair() * 20))
    poll(lab, "policies")
    limit(lab, ["default"])
    poll(lab, "policies")
    if is_deleted:
        kube.call("DELETE", kube.path_of(policy(on=own[0])))
    limit(lab, own)
    assert "no longer read, so this may still be going on" in page()
    assert "deleted" not in page()
    poll(lab, "policies")
    assert "no longer read" not in page()
    assert ("has since been deleted" in page(), items()[0]["deleted"]) == (is_deleted, is_deleted)
    assert ("ops.settings deleted" in words()) == is_deleted


@pytest.mark.parametrize("at_first", ["all", "its own"])
def test_a_violation_outlasts_a_time_in_which_its_namespace_was_not_read(
    kube, lab, poll, items, at_first
):
    def open_findings():
        assess_cluster(lab)
        return list(lab.findings.filter(subject="policies", until=None))

    write(kube, lab, lately([BAD]))
    limit(lab, wide := [] if at_first == "all" else lab.namespaces)
    for source in subjects["policies"].sources:
        poll(lab, source)
    (finding,) = open_findings()
    limit(lab, ["default"])
    poll(lab, "policies")
    limit(lab, wide)
    assert open_findings() == [finding]
    assert lab.assessments.get(subject="policies").trusted_tone == Tone.UNKNOWN
    assert poll(lab, "policies").state == "ok"
    assert ([it["state"] for it in items()], open_findings()) == (["NonCompliant"], [finding])


def test_a_denied_source_names_the_permission(kube, lab, connect, poll):
    source = poll(connect(kube, "denied", kube.account_token("default", "nobody")), "policies")
    assert source.state == "forbidden"
    assert "policies" in source.error


def test_subscriptions_reports_and_constraints_get_a_history(kube, connect, poll, items):
    def polled():
        states = {
            poll(cluster, name).state for name in ("subscriptions", "policyreports", "constraints")
        }
        assert states == {"ok"}
        return {
            (each["origin"], each["template"][:5]): (each["state"], each["causes"])
            for each in items()
        }

    def reports(result):
        openreport = objects.report(
            {"open!": result}, group="openreports.io/v1alpha1", kind="Report"
        )
        return objects.report({"wg...": result}), openreport

    cluster = connect(kube)
    kube.namespace("books"), kube.namespace("shop")
    install(kube, "wgpolicyk8s-policyreports"), install(kube, "openreports-reports")
    kube.apply(crd_for(objects.subscription()), constraints := crd_for(objects.constraint()))
    kube.apply(objects.subscription(), objects.constraint(), *reports("pass"))
    polled()
    kube.apply(*(objects.subscription(conflict(turn).partition("valid, ")[2]) for turn in range(3)))
    kube.apply(objects.constraint(time=timezone.now()), *reports("fail"), *reports("pass"))
    assert polled() == {
        ("subscription", "Resol"): ("NonCompliant", {"first": 1, "flip": 1, "equivalent": 2}),
        ("constraint", "audit"): ("Compliant", {"first": 1}),
        ("report", "wg..."): ("Compliant", {"first": 1, "flip": 2}),
        ("report", "open!"): ("Compliant", {"first": 1, "flip": 2}),
    }
    kube.call("DELETE", kube.path_of(constraints))
    wait_for(lambda: poll(cluster, "constraints").state == "not_installed")
    assert [each["deleted"] for each in items() if each["origin"] == "constraint"] == [True]


def case(name, /, **metadata):
    item = yaml.safe_load((CASES / f"{name}.yaml").read_text())
    item["metadata"] = {key: item["metadata"][key] for key in ("name", "namespace")} | metadata
    return item


def test_standalone_policies_and_failed_installs_are_polled(kube, connect, poll, items):
    install(kube, "configurationpolicies"), install(kube, "policies")
    kube.namespace("local-policies"), kube.namespace("messaging")
    owned = case("standalone-policy", name="owned", labels={f"{objects.GROUP}/policy": "ops.a"})
    kube.apply(crd_for(objects.subscription()))
    kube.apply(case("standalone-policy"), owned, case("installplan-failed"))
    cluster = connect(kube)
    assert {poll(cluster, name).state for name in ("policies", "subscriptions")} == {"ok"}
    assert [(each["policy"], each["state"], each["events"]) for each in items()] == [
        ("local-policies.team-quota", "NonCompliant", 3),
        ("messaging.queue-operator", "NonCompliant", 1),
    ]


def test_a_role_from_before_standalone_policies_fails_nothing(
    kube, lab, connect, poll, items, words
):
    install(kube, "configurationpolicies")
    rbac = "rbac.authorization.k8s.io"
    common = {"apiVersion": f"{rbac}/v1", "metadata": {"name": "older"}}
    rule = {"apiGroups": [objects.GROUP], "resources": ["policies"], "verbs": ["list", "watch"]}
    token = kube.account_token("default", "older")
    kube.apply(
        {**common, "kind": "ClusterRole", "rules": [rule]},
        {
            **common,
            "kind": "ClusterRoleBinding",
            "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", "name": "older"},
            "subjects": [{"kind": "ServiceAccount", "namespace": "default", "name": "older"}],
        },
    )
    write(kube, lab, lately([BAD]))
    older = connect(kube, "older", token)
    wait_for(lambda: poll(older, "policies").state == "ok")
    assert [each["state"] for each in items()] == ["NonCompliant"]
    assert "no permission to list standalone" in older.assessments.get(subject="policies").detail
    assert "Standalone policies aren't read on older," in words()


def test_a_standalone_policy_that_may_no_longer_be_listed_keeps_its_finding(
    kube, connect, poll, items
):
    def polled():
        for source in subjects["policies"].sources:
            poll(cluster, source)
        assess_cluster(cluster)
        findings = cluster.findings.filter(subject="policies", until=None)
        return [(it["state"], it["deleted"]) for it in items()], findings.count()

    def may_list(*resources):
        rule = {"apiGroups": [objects.GROUP], "resources": resources, "verbs": ["list", "watch"]}
        kube.apply({**common, "kind": "ClusterRole", "rules": [rule]})

    install(kube, "configurationpolicies"), install(kube, "policies")
    kube.namespace("local-policies")
    rbac = "rbac.authorization.k8s.io"
    common = {"apiVersion": f"{rbac}/v1", "metadata": {"name": "shrinking"}}
    role = {"apiGroup": rbac, "kind": "ClusterRole", "name": "shrinking"}
    account = {"kind": "ServiceAccount", "namespace": "default", "name": "shrinking"}
    cluster = connect(kube, "shrinking", kube.account_token("default", "shrinking"))
    may_list("policies", "configurationpolicies")
    kube.apply({**common, "kind": "ClusterRoleBinding", "roleRef": role, "subjects": [account]})
    kube.apply(case("standalone-policy"))
    wait_for(lambda: polled() == ([("NonCompliant", False)], 1))
    may_list("policies")
    wait_for(lambda: polled()[0] != [("NonCompliant", False)])
    assert polled() == ([("Unknown", False)], 1)


def test_a_history_that_fills_and_overflows_between_two_lists_is_a_gap(kube, lab, poll):
    kube.apply(policy(on=lab.namespaces[0]))
    poll(lab, "policies")
    now = timezone.now()
    write(kube, lab, [(now + timedelta(milliseconds=n), BAD) for n in range(31)], skip=30)
    forget_cursor(lab)
    poll(lab, "policies")
    assert lab.gaps.count() == 1

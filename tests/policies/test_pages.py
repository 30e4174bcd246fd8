import csv
import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import Group
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.policies.models import ComplianceEvent
from dashboard.policies.churn import SORTS
from tests.answers import assess, summaries
from tests.policies import objects
from tests.policies.objects import BAD, FIXED, GOOD, NO_CRD, T0, at, policy, stamp, updates

PAGE = "/policies/policy/"
FLOOD = objects.flood(60, start=3500)
FIGHT = [(at(2000 + 100 * turn), FIXED if turn % 2 == 0 else BAD) for turn in range(11)]


@pytest.fixture
def listed(admin_client):
    def get(**params):
        return [each.policy for each in admin_client.get("/policies/", params).context["page"]]

    return get


@pytest.fixture
def fleet(hub, read):
    read(hub, *updates(FLOOD, name="ops.flood", severity="high", standards="PCI, NIST"))
    read(hub, policy([(T0, GOOD)], name="ops.flood", on="west"))
    read(hub, *updates(FIGHT, name="ops.fight", action="enforce"))
    read(
        hub,
        *(policy([(at(-3 * 86_400), NO_CRD)], name="ops.crd", on=on) for on in ("east", "west")),
    )
    return hub


def test_the_table_leads_with_the_answer_and_explains_each_episode(fleet, words):
    text = words()
    assert (
        "2 of 3 policies are not compliant Report for an auditor CSV "
        "72 compliance events in the last 24 hours" in text
    )
    assert "Flood: OLM keeps rewording one conflict ops.flood on east. 60 events in 59 s" in text
    assert "Flap: An enforcing policy is fighting a controller ops.fight on east. 5 falls" in text
    assert "ops.flood NonCompliant on 1 of 2 high 61 2 97%" in text
    assert "No CRD for Widget ops.crd east, west 3 d" in text


def test_a_policy_opens_to_its_clusters(fleet, words):
    assert "west settings" not in words()
    assert "west settings from hub snapshot Compliant low 1 1 0% 100%" in words(open="ops.flood")


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({}, ["ops.flood", "ops.fight", "ops.crd"]),
        ({"state": "Compliant"}, ["ops.fight", "ops.flood"]),
        ({"severity": "high"}, ["ops.flood"]),
        ({"standard": "NIST"}, ["ops.flood"]),
        ({"managed_cluster": "west", "q": "CRD"}, ["ops.crd"]),
        ({"cluster": "other"}, []),
        ({"sort": "events"}, ["ops.crd", "ops.fight", "ops.flood"]),
        ({"sort": "-compliance"}, ["ops.flood", "ops.fight", "ops.crd"]),
    ],
)
def test_the_table_is_filtered_and_sorted(fleet, listed, params, expected):
    assert listed(**params) == expected


def test_every_column_sorts_both_ways(fleet, listed):
    for key in SORTS:
        assert listed(sort=key) != listed(sort=f"-{key}")


def test_the_range_limits_the_events_but_not_the_policies(fleet, words, items):
    assert "74 compliance events in the last 7 days" in words(range="7d")
    counted = items(since=stamp(at(3500)), until=stamp(at(3510)))
    assert [each["events"] for each in counted] == [0, 0, 10, 0, 0]


@pytest.mark.parametrize(
    "query", ["state=Good", "range=9", "sort=x", "colour=red", "since=soon", "page=0"]
)
@pytest.mark.parametrize("path", ["/policies/", PAGE, "/policies/compare/", "/api/v1/policies"])
def test_a_bad_parameter_is_refused(admin_client, path, query):
    assert admin_client.get(f"{path}?{query}").status_code == 422


def test_times_at_the_ends_of_the_calendar_are_answered(fleet, admin_client):
    for path, more in (
        ("/policies/", {}),
        (PAGE, {"policy": "ops.flood"}),
        ("/api/v1/policies", {}),
    ):
        for name in ("since", "until"):
            for time in ("0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"):
                assert admin_client.get(path, {name: time, **more}).status_code == 200


def test_the_api_pages_through_every_replica_once(fleet, admin_client, items):
    seen, cursor = [], {}
    while cursor is not None:
        page = admin_client.get("/api/v1/policies", {"limit": 2, **cursor}).json()
        seen += page["items"]
        cursor = page["next"] and {"cursor": page["next"]}
    assert seen == items()
    assert len(seen) == 5


def test_the_api_pages_past_clusters_that_have_no_policies(snapshot, read, admin_client):
    for name in "abcdefgh":
        cluster = snapshot(name)
        if name in "aegh":
            read(cluster, policy([(T0, GOOD)]))
    seen, cursor = [], {}
    while cursor is not None:
        page = admin_client.get("/api/v1/policies", {"limit": 1, **cursor}).json()
        seen += [item["cluster"] for item in page["items"]]
        cursor = page["next"] and {"cursor": page["next"]}
    assert seen == list("aegh")


def test_text_from_a_cluster_stays_text(hub, read, admin_client):
    hostile = "=1+1<script>&x"
    read(
        hub,
        policy([(T0, hostile), (at(1), hostile + "!")], name=hostile, on=hostile, template=hostile),
    )
    pair = {"event": list(ComplianceEvent.objects.values_list("pk", flat=True))}
    for path, params in (
        ("/policies/", {"open": hostile}),
        (PAGE, {"policy": hostile}),
        ("/policies/compare/", pair),
    ):
        html = admin_client.get(path, params).text
        assert "&lt;script&gt;" in html
        assert "<script>" not in html
    text = admin_client.get("/policies/?format=csv").getvalue().decode()
    (line,) = csv.DictReader(text.splitlines())
    assert (line["policy"], line["events"], line["changed"]) == (f"'{hostile}", "2", "1")


def test_two_hubs_local_clusters_stay_apart(snapshot, read, items, words):
    for name, text in (("hub-a", GOOD), ("hub-b", BAD)):
        read(snapshot(name), policy([(T0, text)], on="local-cluster"))
    assert [(each["cluster"], each["state"]) for each in items()] == [
        ("hub-a", "Compliant"),
        ("hub-b", "NonCompliant"),
    ]
    assert "NonCompliant on 1 of 2 low 2 2" in words()


def test_a_replica_read_from_its_hub_and_its_own_cluster_counts_once(
    hub, snapshot, read, items, words
):
    spoke = snapshot("spoke", hub=hub, name_on_hub="east")
    read(hub, *updates(FIGHT))
    read(spoke, *updates(FIGHT))
    assert [each["events"] for each in items()] == [11, 11]
    assert "1 policy is compliant Report for an auditor CSV 11 compliance events" in words()
    assert "1 episode is going on" in words()


def test_an_unavailable_clusters_policies_are_unknown(hub, read, items, words):
    read(hub, policy([(T0, GOOD)]), policy([(T0, GOOD)], on="west"))
    read(hub, objects.managed_cluster("east", "Unknown", at(900)))
    assert [(each["state"], each["time_in_compliance"]) for each in items()] == [
        ("Unknown", 0.25),
        ("Compliant", 1),
    ]
    assert "Unavailable, so its policies are Unknown: east on hub" in words()
    assert "ops.settings on east: Unknown was Compliant" in words(PAGE, policy="ops.settings")


def test_compliance_that_can_no_longer_be_read_is_unknown(live, watch, items, words):
    watch(live, policy([(T0, GOOD)]), policy([(T0, BAD)], on="west"))
    live.sources.filter(name="policies").update(outcome="forbidden", error="Missing: list policies")
    assert [each["state"] for each in items()] == ["Unknown", "NonCompliant"]
    assert "Missing: list policies" in words()


@pytest.mark.parametrize(
    ("outcome", "why"),
    [
        ("pending", "haven't been polled yet"),
        ("forbidden", "isn't permitted"),
        ("not_installed", "is not installed"),
        ("ok", "No policy is placed"),
        ("unreachable", "couldn't be read"),
    ],
)
def test_an_empty_table_says_why(live, words, outcome, why):
    live.sources.update(outcome=outcome)
    assert why in words()


def test_noise_is_folded_and_a_real_change_in_a_flood_stands_alone(hub, read, admin_client, words):
    history = [*FLOOD[:30], (FLOOD[30][0], objects.conflict(version="v2.0.0")), *FLOOD[31:]]
    read(hub, *updates(history))
    folds = admin_client.get(PAGE, {"policy": "ops.settings"}).context["page"]
    assert [(each.head.cause, len(each.events)) for each in folds] == [
        ("recurring", 29),
        ("changed", 1),
        ("first", 30),
    ]
    text = words(PAGE, policy="ops.settings")
    assert "30 events, 1 meaning" in text
    assert "ledger.v1.4.0 shelf/market/stable/ledger.v2.0.0" in text
    assert (
        admin_client.get(PAGE, {"policy": "ops.settings", "fold": "no"})
        .context["page"]
        .paginator.count
        == 60
    )


@pytest.mark.parametrize(("seconds", "rows"), [(1, [28, 1, 1]), (60, [1] * 30)])
def test_recurring_messages_fold_only_in_a_flood(hub, read, admin_client, seconds, rows):
    read(hub, *updates([(at(turn * seconds), (BAD, NO_CRD)[turn % 2]) for turn in range(30)]))
    folds = admin_client.get(PAGE, {"policy": "ops.settings"}).context["page"]
    assert [len(each.events) for each in folds] == rows


def test_two_policies_churning_over_one_object_name_each_other(hub, read, words):
    for name, on in (("ops.a", "east"), ("ops.b", "east"), ("ops.c", "west")):
        read(hub, *updates(FIGHT, name=name, on=on, action="enforce"))
    assert "ops.b also governs configmaps shop/settings" in words(PAGE, policy="ops.a")
    assert "fighting a controller" in words(PAGE, policy="ops.c")


def test_an_operator_policy_shows_what_its_subscription_says(hub, snapshot, read, words):
    hidden = "NonCompliant; constraints not satisfiable: refer to the Subscription for more details"
    spec = {"subscription": {"name": "ledger", "namespace": "books"}}
    read(hub, policy([(T0, hidden)], kind="OperatorPolicy", spec=spec))
    read(hub, objects.subscription("the hub's own trouble"))
    assert "Its Subscription" not in words(PAGE, policy="ops.settings")
    read(snapshot("east", hub=hub), objects.subscription("no such channel"))
    assert "books.ledger on east, says no such channel" in words(PAGE, policy="ops.settings")


def test_any_two_messages_can_be_compared(fleet, words):
    events = list(ComplianceEvent.objects.filter(time__gte=at(3500)).order_by("time"))
    text = words("/policies/compare/", event=[events[41].pk, events[0].pk])
    assert "The same OLM conflict, explained by another rule" in text
    assert re.search(r"equivalent .*originate from package ledger:.*provide Ledger", text)


def test_a_hidden_cluster_answers_like_a_missing_one(fleet, client, django_user_model):
    fleet.groups.add(Group.objects.create(name="insiders"))
    client.force_login(django_user_model.objects.create_user("outsider"))
    pair = {"event": list(ComplianceEvent.objects.values_list("pk", flat=True)[:2])}
    assert client.get(PAGE, {"policy": "ops.flood"}).status_code == 404
    assert client.get("/policies/compare/", pair).status_code == 404
    assert client.get("/api/v1/policies").json()["items"] == []
    assert not re.search("east|ops|NIST", client.get("/policies/").text)


@pytest.mark.parametrize(
    ("path", "queries"),
    [("/policies/", 25), (f"{PAGE}?policy=ops.flood", 36), ("/api/v1/policies", 14)],
)
def test_a_page_makes_as_many_queries_for_many_clusters_as_for_one(
    fleet, snapshot, read, admin_client, path, queries
):
    counts = []
    for more in (0, 5):
        for number in range(more):
            read(snapshot(f"hub-{number}", at(3600 + number)), *updates(FLOOD, name="ops.flood"))
        assess()
        with CaptureQueriesContext(connection) as captured:
            assert admin_client.get(path).status_code == 200
        counts.append(len(captured))
    assert counts == [queries, queries]


def test_the_overview_has_a_line_for_each_cluster(fleet, snapshot, live, read, watch):
    read(snapshot("calm"), policy([(at(second), GOOD) for second in range(10)]))
    read(snapshot("broken"), policy([(T0, BAD)]))
    snapshot("empty")
    snapshot("east", hub=fleet)
    watch(live, policy([(timezone.now() - timedelta(hours=1), GOOD)]))
    clusters = Cluster.objects.all()
    found = summaries("policies")
    assert {
        each.name: (str(found[each.pk].tone), found[each.pk].text, found[each.pk].detail)
        for each in clusters
    } == {
        "hub": ("bad", "1 flood, 1 flap", "72 events in 24 h"),
        "calm": ("ok", "Compliant", "at least 10 events in 24 h"),
        "broken": ("warn", "1 template not compliant", "1 event in 24 h"),
        "empty": ("unknown", "Not in the files", ""),
        "east": ("bad", "1 flood, 1 flap", "From its hub"),
        "live": ("unknown", "Unknown", "OCM policies: Not polled yet"),
    }

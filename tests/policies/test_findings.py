"""What the judge reports, and what may be said of a policy when its evidence is in doubt."""

import csv
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from collectors.clusters.models import Cluster, IncompleteRead
from collectors.findings.models import Assessment, Finding
from collectors.findings.validity import mark_outdated
from collectors.policies.models import Episode
from tests.answers import assess, summaries
from tests.policies import objects
from tests.policies.objects import BAD, FIXED, GOOD, T0, at, conflict, flood, policy, updates


def opened(*columns):
    assess()
    findings = Finding.objects.filter(subject="policies", until=None)
    return sorted(findings.values_list(*columns))


def test_each_failing_flooding_or_flapping_replica_is_a_finding(hub, read, admin_client):
    fight = [(at(2000 + 100 * turn), (FIXED, BAD)[turn % 2]) for turn in range(11)]
    read(hub, *updates(flood(30, start=3500), name="ops.olm"), *updates(fight, name="ops.fight"))
    read(hub, policy([(T0, GOOD), (at(5), BAD), (at(9), BAD)], name="ops.olm", on="west"))
    assert opened("check_name", "title", "managed_cluster", "since") == [
        ("flap", "ops.fight is flapping", "east", at(2100)),
        ("flood", "ops.olm is flooding its history", "east", at(3500)),
        ("noncompliant", "ops.olm is not compliant", "east", at(3500)),
        ("noncompliant", "ops.olm is not compliant", "west", at(5)),
    ]
    finding = Finding.objects.get(check_name="flood")
    assert finding.fix.startswith("Delete the ClusterServiceVersion ledger.v1.2.0")
    assert admin_client.get(finding.url).context["row"].events == 30


def test_noise_rewrites_no_finding_and_a_real_change_does(hub, read):
    history = flood(40, start=3500)
    read(hub, *updates(history[:30]))
    before = opened("pk", "message")
    read(hub, *updates(history[:33]))
    with CaptureQueriesContext(connection) as queries:
        assert opened("pk", "message") == before
    assert not [it for it in queries if it["sql"].startswith('UPDATE "findings_finding"')]
    read(hub, policy([*history[:33], (at(3590), BAD)]))
    assert (before[0][0], f"settings: {BAD.partition('; ')[2]}") in opened("pk", "message")


def test_only_evidence_closes_a_finding(hub, read):
    read(hub, policy([(T0, BAD)]))
    assert opened("was_confirmed") == [(True,)]
    read(hub, objects.managed_cluster("east", "Unknown", at(10)))
    assert opened("was_confirmed") == [(False,)]
    read(hub, objects.managed_cluster("east", "True", at(20)))
    read(hub, policy([(T0, BAD), (at(30), "Pending; waits for another")]))
    assert opened("was_confirmed") == [(False,)]
    read(hub, policy([(T0, BAD), (at(40), GOOD)]))
    assert opened("was_confirmed") == []


def test_a_flood_that_falls_silent_with_its_cluster_stays_open(hub, read):
    read(hub, *updates([(at(3500 + n), GOOD) for n in range(30)]))
    assert opened("check_name") == [("flood",)]
    read(hub, objects.managed_cluster("east", "Unknown", at(3550)))
    Cluster.objects.update(captured_at=at(9000))
    assert opened("check_name", "was_confirmed") == [("flood", False)]


def test_a_replica_seen_on_its_hub_and_its_own_cluster_is_one_finding(polled, watch):
    hub = polled("hub")
    east = polled("east", hub=hub)
    for cluster in (hub, east):
        watch(cluster, policy([(T0, BAD)]), policy([(T0, GOOD)], name="ops.later"))
    assert opened("cluster__name", "name", "managed_cluster") == [("east", "ops.settings", "")]
    east.sources.update(outcome="unreachable")
    watch(hub, policy([(T0, GOOD), (at(9), BAD)], name="ops.later"))
    assert opened("cluster__name", "name") == [("east", "ops.settings"), ("hub", "ops.later")]


def test_an_assessment_runs_out_when_its_flood_does(polled, watch, admin_client):
    live, now = polled(), timezone.now()
    watch(live, *updates([(now - timedelta(seconds=30 - n), conflict(n)) for n in range(30)]))
    assess()
    stored = Assessment.objects.get(subject="policies")
    assert (stored.valid_until, stored.figures) == (
        Episode.objects.get().end,
        {"flood": 1, "flap": 0},
    )


DOUBTS = {
    "behind": lambda it: it.sources.filter(name="policies").update(behind=True),
    "failing": lambda it: it.sources.filter(name="policies").update(outcome="unreachable"),
    "stale": lambda it: it.sources.update(last_success=timezone.now() - timedelta(hours=1)),
    "paused": lambda it: Cluster.objects.update(paused=True),
    "read in part": lambda it: (
        Cluster.objects.update(access="snapshot", captured_at=at(60)),
        IncompleteRead.objects.create(cluster=it, reason="Cut short.", sources=[]),
    ),
}


@pytest.mark.parametrize("doubt", DOUBTS)
def test_nothing_says_compliant_on_doubtful_evidence(
    polled, watch, items, words, admin_client, doubt
):
    live = polled()
    watch(live, policy([(T0, GOOD)]), policy([(T0, BAD)], name="ops.bad"))
    assert [it["state"] for it in items()] == ["NonCompliant", "Compliant"]
    DOUBTS[doubt](live)
    mark_outdated([live])
    assert [(it["state"], bool(it["doubt"])) for it in items()] == [
        ("NonCompliant", True),
        ("Unknown", True),
    ]
    assert "ops.settings Unknown" in words()
    assert "ops.settings Unknown" in words(state="Unknown")
    assert "No policy matches" in words(state="Compliant")
    assert "Unknown was Compliant" in words("/policies/policy/", policy="ops.settings")
    text = admin_client.get("/policies/?format=csv").getvalue().decode()
    assert [it["state"] for it in csv.DictReader(text.splitlines())] == ["NonCompliant", "Unknown"]


def test_time_since_the_last_good_poll_is_not_time_in_compliance(polled, watch, admin_client):
    live, now = polled(), timezone.now()
    watch(live, policy([(now - timedelta(hours=4), GOOD)]), now=now - timedelta(hours=4))
    live.sources.update(last_success=now - timedelta(hours=1))
    (listed,) = admin_client.get("/policies/").context["page"]
    assert listed.compliance == pytest.approx(0.75, abs=0.01)


def test_a_cluster_limited_to_some_namespaces_is_never_simply_compliant(
    polled, watch, items, words
):
    live = polled(namespaces=["east"])
    watch(live, policy([(T0, GOOD)]))
    assert items()[0]["doubt"] == "Only some namespaces are read"
    assert "1 policy is compliant, but not everything was read" in words()
    assert summaries("policies")[live.pk].text == "Unknown"


def test_a_file_adds_to_a_polled_clusters_past_and_never_to_its_present(polled, watch, read, items):
    live = polled()
    watch(live, policy([(at(50), BAD)]))
    newer = policy([(T0, GOOD), (at(99), GOOD)], metadata={"generation": 9}, severity="high")
    tally = read(live, newer, policy([(T0, GOOD)], name="ops.elsewhere"))
    assert [(it["state"], it["severity"], it["events"]) for it in items()] == [
        ("NonCompliant", "low", 2)
    ]
    assert (tally.stored, tally.skipped.total()) == (1, 1)

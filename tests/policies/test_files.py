"""Public files and the sample fleet, through `ingest`. A separate script gave the answers."""

from collections import Counter
from io import StringIO
from pathlib import Path

import pytest
import yaml
from django.core.management import call_command
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.samples.archive import write_archive
from collectors.samples.fleet import HUB
from tests.lab.programs import sample
from tests.policies.test_store import stored


@pytest.fixture
def ingest(db):
    def run(*paths):
        call_command("ingest", "--cluster=case", *paths, stdout=StringIO())
        return Cluster.objects.get(name="case")

    return run


def test_a_hubs_list_gives_its_replicas_and_their_history_once(ingest, items):
    before = stored(ingest(sample("policies/hub-list.yaml")))
    assert stored(ingest(sample("policies/hub-list.yaml"))) == before
    found = items()
    assert len(found) == 10
    assert len({(each["managed_cluster"], each["policy"]) for each in found}) == 6
    assert {each["managed_cluster"] for each in found} == {"cluster1", "cluster2"}
    assert len({each["policy"] for each in found}) == 3
    assert sum((Counter(each["causes"]) for each in found), Counter()) == {
        "first": 10,
        "repeat": 16,
    }
    assert not any(each["lower_bound"] for each in found)


def test_missing_crds_are_found_in_replicas_from_a_real_site(ingest, items):
    ingest(*(sample(f"policies/ztp-replicated-{name}Pol.yaml") for name in ("config", "group")))
    assert [each["fault"] for each in items()] == [
        "No CRD for SriovNetwork, SriovNetworkNodePolicy",
        "No CRD for PtpConfig",
    ]


@pytest.mark.parametrize(
    ("name", "states"),
    [
        ("openreports-sample-kyverno", ["Compliant"]),
        ("wgpolicy-sample-cis-k8s", ["NonCompliant"] * 3),
        ("wgpolicy-sample-co", ["NonCompliant"] * 2),
    ],
)
def test_public_reports_are_read_and_shown(ingest, items, admin_client, name, states):
    ingest(sample(f"policies/{name}.yaml"))
    found = items()
    assert [each["state"] for each in found] == states
    query = {"origin": "report", "policy": found[0]["policy"], "range": "all"}
    assert len(admin_client.get("/policies/policy/", query).context["page"]) == 1


def test_the_sample_hub_shows_each_kind_of_churn(ingest, admin_client, tmp_path):
    write_archive(HUB, timezone.now(), tmp_path / "hub.zip")
    ingest(tmp_path / "hub.zip")
    table = admin_client.get("/policies/").context
    stamped = admin_client.get("/policies/policy/?policy=security.certificates").context
    assert {each.diagnosis.title for each in table["diagnosed"] + stamped["diagnosed"]} == {
        "OLM keeps rewording one conflict",
        "An enforcing policy is fighting a controller",
        "Two policies on one object",
        "A timestamp in the message",
    }
    assert [each.title for each in table["faults"]] == ["No CRD for PtpConfig"]
    assert [each["place"] for each in table["unavailable"]] == ["edge-2"]


CASES = Path(__file__).with_name("cases")


def test_a_configuration_policy_with_no_parent_has_its_own_history(ingest, items, words):
    ingest(CASES / "standalone-policy.yaml")
    (item,) = items()
    assert (item["template"], item["state"], item["severity"]) == (
        "team-quota",
        "NonCompliant",
        "high",
    )
    assert (item["events"], item["causes"]) == (3, {"first": 1, "flip": 2})
    assert "resourcequotas [compute] not found" in words("/policies/policy/", policy=item["policy"])


def test_a_failed_install_plan_is_not_compliant(ingest, items, words):
    ingest(CASES / "installplan-failed.yaml")
    (item,) = items()
    assert (item["policy"], item["state"]) == ("messaging.queue-operator", "NonCompliant")
    text = words("/policies/policy/", policy=item["policy"], origin="subscription")
    assert "InstallPlanFailed: the new CRD queues.example.com drops version v1alpha1" in text


def test_a_standalone_policy_from_before_histories_gives_its_present_message(hub, read, words):
    item = yaml.safe_load((CASES / "standalone-policy.yaml").read_text())
    condition = {
        "type": "violation",
        "message": "no quota",
        "lastTransitionTime": "2025-03-01T12:00:00Z",
    }
    item["status"] = {
        "compliant": "NonCompliant",
        "compliancyDetails": [{"conditions": [condition]}],
    }
    read(hub, item)
    text = words("/policies/policy/", policy="local-policies.team-quota")
    assert "NonCompliant; violation - no quota" in text

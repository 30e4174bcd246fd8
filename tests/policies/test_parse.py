from datetime import timedelta

import pytest

from collectors.policies.parse import entry_time, parse_managed_cluster, parse_policy
from collectors.policies.parse_current import parse_constraint, parse_report, parse_subscription
from collectors.policies.records import Unusable
from tests.policies import objects
from tests.policies.objects import BAD, GOOD, T0, at, policy, stamp

NANOSECONDS = int(T0.timestamp()) * 10**9


def only(reading):
    (status,) = reading.statuses
    return status


def test_a_replica_names_its_policy_cluster_and_what_it_governs():
    governed = {
        "kind": "Secret",
        "metadata": {"name": "key", "namespace": "shop"},
        "data": {"k": "v"},
    }
    item = policy(
        [(at(0), GOOD), (at(0.25), BAD)],
        name="ops.a.b",
        severity="High",
        standards="PCI, NIST SP 800-53,",
        spec={"object-templates": [{"objectDefinition": governed}]},
    )
    item["metadata"]["namespace"] = "agent"
    status = only(parse_policy(item))
    assert (status.policy, status.managed_cluster, status.state) == (
        "ops.a.b",
        "east",
        "NonCompliant",
    )
    assert (status.severity, status.standards) == ("high", ("NIST SP 800-53", "PCI"))
    assert status.entries == ((at(0), GOOD), (at(0.25), BAD))
    assert status.targets == ("Secret shop/key",)


def test_a_root_policy_is_not_stored():
    with pytest.raises(Unusable, match="root policy"):
        parse_policy({"metadata": {"name": "a"}, "status": {"compliant": "Compliant"}})


def test_a_template_that_has_not_reported_is_unknown():
    assert only(parse_policy(policy() | {"status": {"compliant": "Compliant"}})).state == "Unknown"


@pytest.mark.parametrize(
    ("root", "own", "enforcing"),
    [
        ("Enforce", "inform", True),
        ("inform", "enforce", False),
        ("", "enforce", True),
        ("enforce", "InformOnly", False),
    ],
)
def test_the_policys_action_overrides_the_templates(root, own, enforcing):
    item = policy(action=root, spec={"remediationAction": own})
    assert only(parse_policy(item)).enforcing == enforcing


@pytest.mark.parametrize(
    ("suffix", "expected"),
    [
        (f"{NANOSECONDS + 123_456_789:x}", T0 + timedelta(microseconds=123_456)),
        (f"{NANOSECONDS + 123_456_000:x}", T0 + timedelta(microseconds=123_456)),
        (f"{NANOSECONDS - 600 * 10**9:x}", T0),
        ("ffffffffffffffff", T0),
        ("beef", T0),
    ],
)
def test_an_entry_is_dated_by_its_name_where_that_agrees_with_its_timestamp(suffix, expected):
    assert entry_time(f"ops.a.b.{suffix}", stamp(T0)) == expected


def test_a_full_history_or_an_entry_without_a_usable_time_may_hide_events():
    history = [(at(second), BAD) for second in range(10)]
    assert only(parse_policy(policy(history))).overflowed
    item = policy(history[:9])
    assert not only(parse_policy(item)).overflowed
    item["status"]["details"][0]["history"][-1] = {"lastTimestamp": "9999-12-31T23:59:59Z"}
    assert only(parse_policy(item)).overflowed


def test_an_entry_without_a_usable_time_follows_the_one_before_it_or_the_creation():
    item = policy([(at(5), BAD)], metadata={"creationTimestamp": stamp(T0)})
    history, tick = item["status"]["details"][0]["history"], timedelta(microseconds=1)
    history.insert(0, {"lastTimestamp": "9999-12-31T23:59:59Z", "message": "late"})
    history.append({"lastTimestamp": "0001-01-01T00:00:01Z", "message": "early"})
    status = only(parse_policy(item))
    assert status.entries == ((T0 + tick, "early"), (at(5), BAD), (at(5) + tick, "late"))
    assert not status.overflowed


@pytest.mark.parametrize(
    ("status", "available"), [("True", True), ("False", False), ("Unknown", False)]
)
def test_a_managed_cluster_is_available_only_when_it_says_so(status, available):
    assert parse_managed_cluster(objects.managed_cluster("east", status, T0))[:3] == (
        "east",
        available,
        T0,
    )


def test_a_subscription_fails_while_its_resolution_does():
    failed = only(parse_subscription(objects.subscription("no luck", lastUpdated=stamp(T0))))
    assert failed.entries == ((T0, "NonCompliant; no luck"),)
    assert only(parse_subscription(objects.subscription())).state == "Compliant"
    assert only(parse_subscription({"metadata": {"name": "new"}})).state == "Unknown"


def test_a_report_has_a_status_for_each_rule_that_applies():
    results = {result: result for result in ("pass", "fail", "warn", "error", "skip")}
    statuses = parse_report(objects.report(results, time=T0)).statuses
    assert {
        each.template.removesuffix(" on Deployment shop/web"): each.state for each in statuses
    } == {
        "pass": "Compliant",
        "fail": "NonCompliant",
        "warn": "NonCompliant",
        "error": "Unknown",
    }
    assert statuses[1].entries == ((T0, "NonCompliant; fail - rule fail: fail"),)


@pytest.mark.parametrize("spelt", [str, float])
def test_numbers_are_read_however_a_converter_spelt_them(spelt):
    report = objects.report({"a": "fail"})
    report["results"][0]["timestamp"] = {"seconds": spelt(int(T0.timestamp()))}
    assert only(parse_report(report)).entries[0].time == T0
    assert only(parse_constraint(objects.constraint(total=spelt(3)))).state == "NonCompliant"


def test_results_for_one_rule_and_resource_are_as_bad_as_the_worst():
    item = objects.report({"a": "fail"})
    item["results"] += objects.report({"a": "pass"})["results"]
    assert only(parse_report(item)).state == "NonCompliant"


def test_a_constraint_is_counted_by_its_total_and_unknown_until_audited():
    def text(item):
        return only(parse_constraint(item)).entries[0].text

    assert text(objects.constraint(["b", "a"])) == text(objects.constraint(["a", "b"]))
    assert text(objects.constraint(["a"], total=30)).endswith("30 violations in all...[truncated]")
    assert text(objects.constraint()) == "Compliant; The constraint has no violations"
    assert text(objects.constraint() | {"status": {}}).startswith("Unknown; ")


@pytest.mark.parametrize(
    "parse", [parse_policy, parse_subscription, parse_report, parse_constraint]
)
@pytest.mark.parametrize(
    "odd", [None, 7, "text", [None, {"history": 3, "resources": [4]}], {"a": []}]
)
def test_fields_of_the_wrong_type_never_read_as_compliant(parse, odd):
    fields = dict.fromkeys(["details", "byPod", "auditTimestamp", "lastUpdated"], odd)
    for status in (odd, fields):
        item = policy() | {"spec": odd, "status": status, "results": odd, "scope": odd}
        assert {each.state for each in parse(item).statuses} <= {"Unknown"}

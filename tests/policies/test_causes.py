from itertools import combinations

import pytest

from collectors.policies.causes import cause_of, remember
from collectors.policies.messages.meaning import clauses_of, count_meanings, fingerprint
from tests.policies.objects import BAD, GOOD, NO_CRD, acm_10204_pair, conflict, olm_samples

OLM = "constraints not satisfiable: "
FREE_TEXT = 'bundle a requires an operator with constraint: "x, y" and message: "z; w"'
NO = "NonCompliant; violation - "
UID, OTHER_UID = "0b1c6a52-3f0e-4c57-9d0a-5a1f0c3e7b11", "7d9e2f10-88aa-4b3c-a1d2-90c4e5f6a722"
TIMES = "2025-03-01T12:00:00Z", "2025-03-01T12:00:05Z"


def cause(before, after):
    return cause_of(fingerprint(after), fingerprint(before))


def meanings(*texts):
    return count_meanings(fingerprint(text).meaning for text in texts)


def causes(*texts):
    found, before, recent = [], None, []
    for said in map(fingerprint, texts):
        found.append(cause_of(said, before, recent))
        before, recent = said, remember(said.meaning, recent)
    return found


def test_the_first_cause_that_fits_applies():
    cut = BAD + "...[truncated]"
    assert causes(GOOD, cut, cut, BAD, BAD, NO_CRD, BAD, GOOD) == [
        *("first", "flip", "uncomparable", "uncomparable", "repeat", "changed", "recurring", "flip")
    ]


def test_only_a_few_recent_meanings_recur():
    texts = [f"{NO}pods [web-{number}] not found" for number in range(6)]
    assert causes(*texts[:5], texts[0])[-1] == "recurring"
    assert causes(*texts, texts[0])[-1] == "changed"


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("Compliant; fine", "Compliant"),
        ("NonCompliant; violation - not Compliant", "NonCompliant"),
        ("(combined from similar events):  compliant; fine", "Compliant"),
        ("Pending; Dependencies were not satisfied: 1 is still pending (Policy a)", "Pending"),
        ("ComplianceState is still unknown", "NonCompliant"),
        ("", "NonCompliant"),
    ],
)
def test_the_state_is_read_from_the_start_of_the_message(text, state):
    assert fingerprint(text).state == state


def test_the_recorders_prefix_and_a_doubled_state_are_no_new_text():
    assert cause(BAD, f"(combined from similar events): {BAD}") == "repeat"
    assert cause(BAD, f"NonCompliant; {BAD}") == "repeat"


def test_the_acm_10204_pair_is_one_conflict_explained_by_two_rules():
    assert cause(*acm_10204_pair()) == "equivalent"
    assert meanings(*acm_10204_pair()) == 1


def test_no_other_two_public_olm_messages_share_a_meaning():
    lines = olm_samples()
    alike = [
        a["url"] for a, b in combinations(lines, 2) if meanings(a["message"], b["message"]) < 2
    ]
    assert alike == ["https://issues.redhat.com/browse/ACM-10204"]


def test_every_clause_of_the_public_olm_messages_is_recognised():
    for line in olm_samples():
        own = line["message"].partition(OLM)[2].partition(", there are no relevant")[0]
        recognised = [each.text for each in clauses_of(line["message"]) if not each.pinned]
        assert own in (", ".join(recognised), "; ".join(recognised))


REORDERED = [
    (conflict(0), conflict(2)),
    (
        f"{OLM}bundle a requires an operator providing an API with group: g, version: v1, kind: K, "
        "subscription a exists",
        f"{OLM}subscription a exists, "
        "bundle a requires an operator providing an API with group: g, version: v1, kind: K",
    ),
    (
        f"{OLM}{FREE_TEXT}, b is prohibited",
        f"{OLM}b is prohibited, {FREE_TEXT}",
    ),
    (f"{OLM}some new rule, subscription a exists", f"{OLM}subscription a exists, some new rule"),
    (
        f"{OLM}package p permits at most 1 of a, b; required package p is mandatory",
        f"{OLM}required package p is mandatory; package p permits at most 1 of b, a",
    ),
    (f"{NO}pods [a, b] found in namespaces: x, y", f"{NO}pods [b, a] found in namespaces: y, x"),
    (
        f"{NO}pods [a] not found; notification - roles [r] found as specified",
        "NonCompliant; notification - roles [r] found as specified; violation - pods [a] not found",
    ),
    (
        f"{NO}pods not found: [a] in namespace x missing; [b, c] in namespace y missing",
        f"{NO}pods not found: [c, b] in namespace y missing; [a] in namespace x missing",
    ),
    (
        "Compliant; notification - roles in namespace x; in namespace y missing as expected, "
        "therefore this Object template is compliant",
        "Compliant; notification - roles in namespace y; in namespace x missing as expected, "
        "therefore this Object template is compliant",
    ),
    (
        "NonCompliant; warn - no owner; ask ops (on Pod x/a); deny - root (on Pod x/b)",
        "NonCompliant; deny - root (on Pod x/b); warn - no owner; ask ops (on Pod x/a)",
    ),
    ("node a is cordoned; node b is full", "node b is full; node a is cordoned"),
]


@pytest.mark.parametrize(("before", "after"), REORDERED)
def test_another_order_is_reordered(before, after):
    assert (cause(before, after), meanings(before, after)) == ("reordered", 1)


@pytest.mark.parametrize("rule", ["originate from package p", "provide Other (g/v1)"])
def test_another_rule_over_the_same_bundles_is_equivalent(rule):
    assert cause(f"{OLM}a and b provide Kind (g/v1)", f"{OLM}b and a {rule}") == "equivalent"


VOLATILE = [
    ("web is not ready (checked at {})", *TIMES),
    ("certificate expires 2026-01-01T00:00:00Z, last checked: {}", *TIMES),
    ("certificate expires soon, lastProbeTime: {}", *TIMES),
    ("probe failed at {}", *TIMES),
    ("pods [a] not found in namespace shop at {}", *TIMES),
    ("[{}] quota exceeded", *TIMES),
    ("quota exceeded, timestamp={}", *TIMES),
    ("x509: current time {} is after 2025-01-01T00:00:00Z", *TIMES),
    (
        "as of {} it is off",
        "2025-03-01 12:00:00.5 +0000 UTC m=+1.2",
        "2025-03-01 12:01:00 +0000 UTC",
    ),
    ("the call took {}", "1.25s", "980ms"),
    ("web has been unavailable for {}", "5m3s", "1h2m"),
    ("last heartbeat {} ago", "12 seconds", "3 minutes"),
    ("Precondition failed: UID in object meta: {}", UID, OTHER_UID),
    ("pod web_shop({}) is stuck", UID, OTHER_UID),
    ('conflict at resourceVersion "{}"', "1041", "1077"),
    ("too old resource version: {}", "10 (20)", "30 (40)"),
    ("read tcp 10.0.0.4:{}->10.0.0.1:443: connection reset", "41822", "50114"),
    ("throttled, request id: {}", "9f3a77c1", UID),
]


@pytest.mark.parametrize(("text", "one", "other"), VOLATILE)
@pytest.mark.parametrize("lead", ["NonCompliant; ", NO, "NonCompliant; deny - "])
def test_a_value_that_only_marks_the_observation_is_volatile(lead, text, one, other):
    before, after = lead + text.format(one), lead + text.format(other)
    assert (cause(before, after), meanings(before, after)) == ("volatile", 1)


ONE_VALUE = [
    ("certificate expires at {}", *TIMES),
    ("certificate expiry time: {}", *TIMES),
    ("the licence runs out ({})", *TIMES),
    ("not ready, and the licence runs out at {}", *TIMES),
    ("{} is the last day of support", *TIMES),
    ("valid until {}", *TIMES),
    ("notAfter={}", *TIMES),
    ("token revoked at {}", *TIMES),
    ("the freeze begins at {}", *TIMES),
    ("next maintenance at {}", *TIMES),
    ("current time 2025-03-02T00:00:00Z is after {}", *TIMES),
    ("expires in {}", "30d", "2d"),
    ("timeout is {}", "30s", "60s"),
    ("max age {}", "30d", "90d"),
    ("must be ready for {}", "5m", "10m"),
    ("cpu is {}", "500m", "250m"),
    ("volume pvc-{} is lost", UID, OTHER_UID),
    ("secrets [{}] not found", UID, OTHER_UID),
    ("runs as uid {}", "1000", "0"),
    ("dial tcp 10.0.0.1:{}: refused", "40001", "40002"),
    ("read tcp 10.0.0.4:41822->10.0.0.1:{}: reset", "443", "6443"),
    ("resource version {} is not served", "v1", "v2"),
    ("resource version {} is not served", "1.2", "2.2"),
    ("device not found at {}:33:44:55", "00:11:22", "00:50:56"),
    ("{}:aa:bb:cc: unknown device", "00:11:22", "00:50:56"),
    ("next scan time: {}", *TIMES),
    ("images must be scanned at {}", "02:00:00", "14:00:00"),
    ("the registry is scanned at {}", "02:00:00", "14:00:00"),
    ("flowschemas are removed as of {}", *TIMES),
    ("audit logs are available for {}", "30 days", "1 day"),
    ("log retention age: {}", "30d", "1d"),
    ("pods are evicted once unreachable for {}", "300s", "5s"),
    ("quota missing for {}-print", "2d", "3d"),
    ("p99 latency {} is too high", "250ms", "90s"),
    ("kernel argument root=UUID={} is wrong", UID, OTHER_UID),
    ("disk({}) is not encrypted", UID, OTHER_UID),
    ("host port 0.0.0.0:{}->80/tcp is open", "49153", "49154"),
    ("change request id: {} is not approved", "CHG0012345", "CHG0012399"),
    ("certificate signing request ID {} is pending", "csr-8b2x9", "csr-4kq7z"),
    ("request id {} was rejected", "4711", "4712"),
    ("{}; the scan", "pending", "unknown"),
    ("{} replicas are down", "2", "3"),
    ("pods [a] {} in namespace x", "found", "not found"),
    ("pods [a] found in namespace {}", "x", "y"),
    ("pods [{}] found", "a, a, b", "a, b, b"),
    ("args [{}] are wrong", "-a, -b", "-b, -a"),
    (OLM + "a and b originate from package {}", "p", "q"),
    (OLM + "a and b provide Kind (g/{})", "v1", "v2"),
    (OLM + "a and {}", "b provide Kind (g/v1)", "c originate from package p"),
    (OLM + "{}", "subscription a requires b", "subscription b requires a"),
    (OLM + "{}", "a requires at least one of b, c", "b requires at least one of a, c"),
    (OLM + "a is mandatory{}", "", ", a is mandatory"),
    (OLM + "x requires at least one of a, {}, d and e provide K (g/v1)", "b, c", "c, b"),
    (OLM + "new rule on {}", "a, b", "b, a"),
    ("{}", "a requires b", "b requires a"),
    ("{}", "allowed: a, b, denied: c, d", "allowed: a, d, denied: c, b"),
    (
        "{}",
        "open: port 1 tcp; port 2 tcp; shut: port 3 tcp; port 4 tcp",
        "open: port 1 tcp; port 4 tcp; shut: port 3 tcp; port 2 tcp",
    ),
    (
        "{}",
        "a is down; restart it soon; b is up; leave it alone",
        "a is down; leave it alone; b is up; restart it soon",
    ),
    (
        "pods not found: [a] in namespace x missing; {}",
        "[b] in namespace y missing; violation - roles not found: [c] in namespace z missing",
        "[c] in namespace z missing; violation - roles not found: [b] in namespace y missing",
    ),
    (
        "{}",
        "pods [a] found in namespace x; pods [b] found in namespace y",
        "pods [b] found in namespace x; pods [a] found in namespace y",
    ),
]


@pytest.mark.parametrize(("text", "one", "other"), ONE_VALUE)
@pytest.mark.parametrize("lead", ["NonCompliant; ", NO])
def test_a_real_change_is_never_noise(lead, text, one, other):
    before, after = lead + text.format(one), lead + text.format(other)
    assert (cause(before, after), meanings(before, after)) == ("changed", 2)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (NO_CRD, "No CRD for Widget"),
        (NO_CRD + "; " + NO_CRD.replace("Widget", "Cog"), "No CRD for Cog, Widget"),
        (
            "NonCompliant; template-error; Mapping not found, check",
            "The template's own CRD is missing",
        ),
        ("NonCompliant; template-error; name is missing", "Template error"),
        (BAD, ""),
    ],
)
def test_a_policy_that_cannot_be_evaluated_has_a_fault(text, fault):
    assert fingerprint(text).fault == fault

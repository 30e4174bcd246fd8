import csv
import io
from datetime import datetime, timedelta

import pytest
import time_machine
from django.contrib.auth.models import Group
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from collectors.clusters.models import Cluster
from collectors.policies.models import Downtime, Template
from collectors.subjects.upkeep import prune
from dashboard.policies.report import views
from dashboard.policies.report.stretches import REASONS, Standing, flatten
from dashboard.templatetags.report import time_spent
from tests.policies.objects import (
    BAD,
    GOOD,
    GROUP,
    T0,
    at,
    flood,
    managed_cluster,
    policy,
    report,
    stamp,
    updates,
)

HOUR = {"since": stamp(T0), "until": stamp(at(3600))}
DAY = 86_400
PAGE = "/policies/report/"
WHY = {text: standing.name for standing, text in REASONS.items()}


@pytest.fixture(autouse=True)
def clock():
    with time_machine.travel(at(3600), tick=False) as clock:
        yield clock


@pytest.fixture
def audit(admin_client):
    """Ask the API for the first hour's report, and check that each item adds up."""

    def get(client=admin_client, **params):
        answer = client.get("/api/v1/policies/report", HOUR | params).json()
        for item in answer["items"]:
            gaps = [
                (seconds(it["start"]), seconds(it["end"]), WHY[it["reason"]]) for it in item["gaps"]
            ]
            times = [item[f"{it}_seconds"] for it in ("compliant", "noncompliant", "unknown")]
            assert sum(times) == seconds(answer["until"]) - seconds(answer["since"])
            assert sum(end - start for start, end, _ in gaps) == times[2]
            item["told"] = (*times[:2], *gaps)
        return answer

    return get


def seconds(time):
    return (datetime.fromisoformat(time) - T0).total_seconds()


def told(answer):
    """Return each replica's compliant and noncompliant seconds, and then its gaps."""
    return [item["told"] for item in answer["items"]]


def limits(answer):
    return " ".join(f"{', '.join(it['clusters'])}: {it['text']}" for it in answer["limits"])


def classified(history, name, **annotations):
    metadata = {"annotations": {f"{GROUP}/{key}": it for key, it in annotations.items()}}
    return policy(history, name=name, metadata=metadata)


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30), st.sampled_from(Standing))))
def test_every_moment_gets_the_worst_standing_that_holds_then(layers):
    stretches = flatten(layers, 5, 25)
    each = [standing for start, end, standing in stretches for _ in range(start, end)]
    holding = ([it for start, end, it in layers if start <= time < end] for time in range(5, 25))
    assert each == [min(standings, default=Standing.NOT_YET) for standings in holding]


def test_time_before_the_first_state_and_while_pending_is_unknown(audit, polled, watch):
    history = [(at(600), "Pending; waiting"), (at(900), GOOD), (at(1800), BAD), (at(2000), GOOD)]
    watch(polled(), policy(history))
    assert told(audit()) == [(2500, 200, (0, 600, "NOT_YET"), (600, 900, "PENDING"))]
    assert told(audit(since=stamp(at(1900)), until=stamp(at(2100)))) == [(100, 100)]
    assert told(audit(since=stamp(at(3000)), until="2100-01-01")) == [(600, 0)]


def test_a_policy_has_the_worst_state_of_the_templates_that_exist(audit, polled, watch):
    def having(**histories):
        first, *others = (policy(it, template=name) for name, it in histories.items())
        for other in others:
            first["spec"]["policy-templates"] += other["spec"]["policy-templates"]
            first["status"]["details"] += other["status"]["details"]
        return first

    steady, added = [(at(-60), GOOD)], [(at(1000), BAD), (at(1100), GOOD), (at(1900), BAD)]
    watch(hub := polled(), having(a=steady, b=added), now=at(1950))
    watch(hub, having(a=steady), now=at(2000))
    assert told(audit()) == [(3400, 200)]
    watch(hub, having(a=steady), change="DELETED", now=at(3000))
    assert told(audit()) == [(2800, 200, (3000, 3600, "DELETED"))]
    assert told(audit(since=stamp(at(3100)))) == []


def test_time_that_nobody_saw_is_never_compliant(audit, polled, watch, read):
    repeats = [
        (at(-60), GOOD),
        *((at(500 + n), GOOD) for n in range(20)),
        (at(1550), BAD),
        (at(1560), GOOD),
    ]
    watch(hub := polled(), policy(repeats[:1]), now=at(0))
    watch(hub, policy(repeats[:21]), now=at(600), read_at=at(400))
    watch(hub, policy(repeats), now=at(1600))
    for status, since in ("True", 100), ("Unknown", 1000), ("True", 1200):
        read(hub, managed_cluster("east", status, at(since)))
    Downtime.objects.create(cluster=hub, source="policies", start=at(1500), end=at(1600))
    hub.record_gap("policies", at(2000), at(2100), "Restored.")
    hub.sources.filter(name="policies").update(outcome="unreachable", last_success=at(3000))
    [(compliant, noncompliant, *gaps)] = told(answer := audit())
    assert gaps == [
        (0, 100, "AVAILABILITY_UNKNOWN"),
        (400, 510, "OVERFLOW"),
        (1000, 1200, "UNAVAILABLE"),
        (1500, 1550, "DOWNTIME"),
        (1560, 1600, "DOWNTIME"),
        (2000, 2100, "REWRITTEN"),
        (3000, 3600, "UNREAD"),
    ]
    assert (compliant, noncompliant) == (2390, 10)
    assert "polled: OCM policies: Unreachable, so policies may be missing" in limits(answer)


def test_a_cluster_first_seen_unavailable_may_have_been_so_before(audit, polled, watch, read):
    watch(hub := polled(), policy([(at(-60), GOOD)]), now=at(3000))
    read(hub, managed_cluster("east", "Unknown", at(2000)))
    assert told(audit()) == [(0, 0, (0, 2000, "AVAILABILITY_UNKNOWN"), (2000, 3600, "UNAVAILABLE"))]


def test_a_policy_that_lost_its_verdict_is_unknown_from_then_on(audit, polled, watch):
    watch(hub := polled(), policy([(at(-60), GOOD)]), policy(name="silent"), now=at(0))
    watch(hub, policy(), now=at(1000))
    assert told(audit()) == [(1000, 0, (1000, 3600, "NO_VERDICT")), (0, 0, (0, 3600, "NO_VERDICT"))]


def test_a_file_vouches_for_nothing_after_its_capture(audit, hub, read):
    read(hub, policy([(at(-60), GOOD)]), captured_at=at(3000))
    for time in 100, 2000:
        read(hub, report({"labels": "pass"}, time=at(time)), captured_at=at(time + 50))
    assert told(audit()) == [
        (50, 0, (0, 2000, "BETWEEN_FILES"), (2050, 3600, "AFTER_FILES")),
        (3000, 0, (3000, 3600, "AFTER_FILES")),
    ]


def test_it_says_where_retention_cuts_the_period_even_after_that_is_raised(audit, polled, watch):
    hub = polled(retention_days=2)
    watch(hub, policy([(at(-9 * DAY), BAD), (at(-8 * DAY), GOOD)]))
    cut = [(2 * DAY, 0, (-5 * DAY, 3600 - 2 * DAY, "RETENTION"))]
    assert told(answer := audit(since=stamp(at(-5 * DAY)))) == cut
    assert "Retention cuts the period short: the time before 2025-02-27 13:00 UTC" in limits(answer)
    assert limits(audit()) == ""
    prune(hub)
    Cluster.objects.update(retention_days=30)
    assert told(audit(since=stamp(at(-5 * DAY)))) == cut


def test_a_cluster_brings_its_replicas_from_its_hub_and_each_counts_once(
    audit, polled, watch, client, django_user_model
):
    history, hub = [(at(-60), GOOD)], polled("hub")
    watch(hub, *(policy(history, on=name) for name in ("east", "west-1", "north")))
    watch(polled("east", hub=hub, labels={"env": "prod"}), policy(history))
    polled("west", hub=hub, name_on_hub="west-1", labels={"env": "prod"})
    polled("bare")

    def places(answer):
        return [item["managed_cluster"] for item in answer["items"]]

    assert places(audit()) == ["east", "north", "west-1"]
    assert places(audit(label="env=prod")) == ["east", "west-1"]
    assert limits(audit()).startswith("bare: No policy has been read")
    assert limits(audit(cluster=["east", "eats"])).startswith("eats: No cluster")
    hub.groups.add(Group.objects.create(name="others"))
    client.force_login(django_user_model.objects.create(username="vera"))
    assert places(answer := audit(client, label="env=prod")) == ["east"]
    assert "east, west: Its policies are on a hub that you can't see" in limits(answer)


def test_it_is_filtered_by_standard_category_and_control(audit, hub, read):
    history = [(T0, GOOD)]
    items = [
        classified(history, "a", standards="NIST, PCI", categories="CM", controls="CM-2, CM-6"),
        classified(history, "b", standards="NIST", categories="AC", controls="CM-20"),
    ]
    read(hub, *items)

    def names(**filters):
        return "".join(item["policy"] for item in audit(**filters)["items"])

    assert [names(standard="PCI"), names(category="AC"), names(control="CM-2")] == ["a", "b", "a"]
    assert [names(category=["AC", "CM"]), names(standard="PCI", category="AC")] == ["ab", ""]
    Template.objects.update(categories="", controls="", is_classified=False)
    assert "kept no categories or controls" in limits(audit(control="CM-2"))
    read(hub, *items)
    assert (names(control="CM-2"), limits(audit(control="CM-2"))) == ("a", "")


def test_the_page_the_copy_the_csv_and_the_api_agree(audit, hub, read, admin_client, words):
    flips = [(at(100 * n), BAD if n % 2 else GOOD) for n in range(1, 9)]
    read(hub, *updates(flips + flood(30, start=3000)), policy([(T0, GOOD)], on="west"))
    read(hub, policy([(T0, "=1+1")], name="other"))
    items = audit()["items"]
    assert [item["changes"] for item in items] == [9, 1, 1]
    paged = [(page := audit(limit=1))["items"]]
    while page["next"]:
        paged.append((page := audit(limit=1, cursor=page["next"]))["items"])
    assert paged == [[item] for item in items]

    text = admin_client.get(PAGE, HOUR | {"format": "csv"}).getvalue().decode()
    lines = list(csv.DictReader(io.StringIO(text)))
    kinds = ["period", "total", "gap", *["change"] * 9, "total", "change", "total", "change"]
    assert [line["record"] for line in lines] == kinds
    totals = [float(it["compliant_seconds"]) for it in lines if it["record"] == "total"]
    assert totals == [item["compliant_seconds"] for item in items] == [2500, 3600, 0]
    assert (lines[-1]["text"], lines[3]["state"]) == ("'=1+1", "NonCompliant")

    page, copy = words(PAGE, **HOUR), words(PAGE, **HOUR, format="print")
    for each in page, copy:
        assert "2 of 2 policies were not compliant at some time" in each
        assert "56.5% was compliant, 42.6% not compliant and 0.9% unknown, with 11 real" in each
    assert (page.count(BAD), "See all 9 changes and 1 gap" in page) == (2, True)
    assert (copy.count(BAD), "See all" in copy) == (4, False)


def test_the_headline_claims_no_more_than_was_seen(hub, read, words, polled):
    read(hub, policy([(T0, GOOD)]))
    assert "1 policy was compliant throughout " in words(PAGE, **HOUR)
    assert "showed no violation, but 1 is unknown for some of the time" in words(PAGE)
    polled()
    assert "compliant throughout, within the limits below" in words(PAGE, **HOUR)


def test_the_period_ends_at_the_capture_if_all_are_snapshots(hub, admin_client, clock, polled):
    def period(**params):
        answer = admin_client.get("/api/v1/policies/report", params).json()
        return seconds(answer["since"]), seconds(answer["until"])

    clock.shift(timedelta(days=2))
    assert period(range="7d") == (3600 - 7 * DAY, 3600)
    polled()
    assert period(range="1d") == (3600 + DAY, (timezone.now() - T0).total_seconds())


def test_a_bad_period_and_an_overlong_copy_are_refused(hub, read, admin_client, monkeypatch):
    read(hub, policy([(T0, GOOD), (at(1), BAD)]))
    monkeypatch.setattr(views, "MOST_CHANGES_PRINTED", 1)
    for field, params in [
        ("since", {"since": "2100-01-01"}),
        ("since", {"since": "last week"}),
        ("until", {"since": stamp(at(9)), "until": stamp(at(9))}),
        ("format", {"format": "print"}),
    ]:
        response = admin_client.get(PAGE, params)
        assert (response.status_code, list(response.context["errors"])) == (422, [field])
    mistyped = admin_client.get(PAGE, {"since": "last week", "control": "CM-2", "label": "a"}).text
    assert ('name="control" value="CM-2"' in mistyped, 'name="label" value="a"' in mistyped) == (
        True,
        True,
    )
    assert "Printable copy" not in admin_client.get(PAGE).text


def test_a_length_is_given_in_its_two_largest_units():
    lengths = 0, 0.5, 59, 3601, 3660, 30 * DAY - 1
    words = ["none", "under 1 s", "59 s", "1 h", "1 h 1 min", "29 d 23 h"]
    assert [time_spent(int(it * 10**6)) for it in lengths] == words

from collections import Counter

import pytest

from collectors.policies.diagnoses import Evidence, diagnose
from collectors.policies.episodes import DEFAULTS, thresholds_from
from collectors.policies.messages.meaning import fingerprint
from collectors.policies.timeline import Stretch, share_compliant, timeline
from collectors.policies.tracker import Derived, Tracker
from tests.policies.objects import BAD, FIXED, GOOD, NO_CRD, at, conflict


def seconds_by_state(band):
    seconds = Counter()
    for start, end, state in band:
        seconds[state] += (end - start).total_seconds()
    return seconds


def track(history, thresholds=DEFAULTS):
    tracker, derived = Tracker(), Derived()
    causes = Counter(
        tracker.add((at(second), 0), fingerprint(text), None, thresholds, derived)
        for second, text in history
    )
    return tracker, derived, causes


def episodes(history, thresholds=DEFAULTS):
    found = track(history, thresholds)[1].episodes
    return [(kind, each.start, each.end, each.count) for (kind, _), each in found.items()]


def repeats(seconds):
    return [(second, BAD) for second in seconds]


def falls(seconds):
    return [each for second in seconds for each in ((second - 1, FIXED), (second, BAD))]


def test_a_flood_takes_more_than_twenty_events_in_five_minutes():
    assert episodes(repeats(range(20))) == []
    assert episodes(repeats(range(0, 1500, 15))) == []
    assert episodes(repeats(range(21))) == [("flood", at(0), at(15 + 300), 21)]


def test_a_flood_outlasts_a_lull_that_would_not_have_started_one():
    lull = range(60, 3000, 40)
    (flood,) = episodes(repeats([*range(21), *lull, *range(3000, 3021)]))
    assert flood == ("flood", at(0), at(3015 + 300), 42 + len(lull))


def test_a_flood_ends_when_events_are_rare_and_the_next_is_another():
    found = episodes(repeats([*range(21), *range(400, 3000, 100), *range(4000, 4021)]))
    assert [(start, count) for _, start, _, count in found] == [(at(0), 21), (at(4000), 21)]


def test_a_flap_takes_more_than_three_falls_in_an_hour():
    assert episodes(falls([10, 600, 1200])) == []
    assert episodes(falls([10, 1300, 2600, 3900])) == []
    assert episodes(falls([10, 600, 1200, 1800, 4000])) == [("flap", at(10), at(1800 + 3600), 5)]


def test_thresholds_can_be_set():
    low = thresholds_from({"WATCHKEEPER_FLOOD": "2, 0, 10"})
    assert episodes(repeats([0, 1, 2]), low) == [("flood", at(0), at(12), 3)]


@pytest.mark.parametrize("text", ["2,2,10", "2,1", "2,1,0", "2,1,5m", "2,1," + "9" * 30])
def test_a_threshold_that_cannot_work_is_refused_by_name(text):
    with pytest.raises(SystemExit, match="WATCHKEEPER_FLAP must be start,end,seconds"):
        thresholds_from({"WATCHKEEPER_FLAP": text})


def test_a_fault_dates_from_the_first_of_its_unbroken_run():
    assert track([(0, NO_CRD), (5, BAD), (9, NO_CRD), (20, NO_CRD)])[0].fault_since == at(9)
    assert track([(0, NO_CRD), (5, GOOD)])[0].fault_since is None


def diagnosis(texts, **facts):
    causes = track(enumerate(texts))[2]
    return diagnose(Evidence(causes, list(dict.fromkeys(texts)), **facts))


def test_reworded_olm_text_is_diagnosed_with_the_conflict_spelt_out():
    found = diagnosis([conflict(turn) for turn in range(30)])
    assert found.title == "OLM keeps rewording one conflict"
    assert found.explanation.startswith("ledger.v1.2.0 is installed, but no Subscription owns it")
    assert "Delete the ClusterServiceVersion ledger.v1.2.0" in found.next_step


def test_two_olm_faults_in_turn_are_both_spelt_out():
    text = (
        "constraints not satisfiable: no operators found in package {0} in the catalog "
        "referenced by subscription {0}, subscription {0} exists"
    )
    assert diagnosis([text.format(name) for name in "ab" * 15]).explanation == (
        "The catalog has no operator in package a for Subscription a. "
        "The catalog has no operator in package b for Subscription b."
    )


def test_a_fight_is_with_a_controller_unless_another_policy_names_the_object():
    texts = [BAD, FIXED] * 10
    alone = diagnosis(texts, enforcing=True, neighbours={"ops.other": {"secrets shop/key"}})
    assert alone.title == "An enforcing policy is fighting a controller"
    assert "configmaps shop/settings" in alone.explanation
    rival = diagnosis(texts, enforcing=True, neighbours={"ops.other": {"configmaps shop/settings"}})
    assert rival.explanation.startswith("ops.other also governs configmaps shop/settings")


@pytest.mark.parametrize(
    ("texts", "title"),
    [
        ([f"down as of 12:00:{second}" for second in range(10, 40)], "A timestamp in the message"),
        ([f"the call took {number}ms" for number in range(30)], "A passing value in the message"),
        (["a is down; b is down", "b is down; a is down"] * 15, "One list in a changing order"),
        ([BAD] * 30, "The same message, sent again and again"),
        ([BAD + "...[truncated]"] * 30, "Messages too long to compare"),
        ([BAD, GOOD] * 15, "The state keeps changing"),
        ([BAD, NO_CRD] * 15, "A few messages take turns"),
        ([f"{number} pods are down" for number in range(30)], "No single cause"),
    ],
)
def test_each_kind_of_churn_has_its_diagnosis(texts, title):
    assert diagnosis(texts).title == title


def test_time_in_compliance_counts_what_nobody_saw_against_it():
    states = [Stretch(at(-50), at(20), "Compliant"), Stretch(at(20), at(30), "NonCompliant")]
    states.append(Stretch(at(30), None, "Compliant"))
    band = timeline(states, [Stretch(at(80), None, "Unknown")], at(0), at(100))
    assert band == [
        (at(0), at(20), "Compliant"),
        (at(20), at(30), "NonCompliant"),
        (at(30), at(80), "Compliant"),
        (at(80), at(100), "Unknown"),
    ]
    assert share_compliant(seconds_by_state(band)) == 0.7


def test_time_before_the_first_known_state_is_left_out():
    band = timeline(
        [Stretch(at(60), None, "Compliant")], [Stretch(at(0), at(60), "")], at(0), at(100)
    )
    assert share_compliant(seconds_by_state(band)) == 1
    assert share_compliant({"Unknown": 40}) is None


def test_blind_stretches_may_overlap_and_cover_several_states():
    states = [Stretch(at(6), None, "Compliant"), Stretch(at(0), at(6), "Pending")]
    blind = [Stretch(at(start), at(end), "") for start, end in ((3, 4), (2, 7), (5, 8), (9, 9))]
    assert timeline(states, blind, at(0), at(10)) == [
        (at(0), at(2), "Pending"),
        (at(2), at(8), "Unknown"),
        (at(8), at(10), "Compliant"),
    ]

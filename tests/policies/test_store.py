import random
from collections import Counter
from datetime import timedelta
from itertools import count

import pytest
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from collectors.clusters.models import Upkeep
from collectors.policies import models
from collectors.policies.models import ComplianceEvent, Episode, Message, Span, Template
from collectors.subjects.upkeep import prune
from tests.policies import objects
from tests.policies.objects import (
    BAD,
    FIXED,
    GOOD,
    NO_CRD,
    T0,
    at,
    conflict,
    flood,
    policy,
    stamp,
    updates,
)

TABLES = ComplianceEvent, Span, Episode, Template, models.Holder, Message, models.Availability


def causes(cluster):
    events = ComplianceEvent.objects.reported().filter(cluster=cluster)
    return list(events.order_by("time").values_list("cause", flat=True))


def stored(cluster):
    """Everything, without the keys that depend on the cluster."""
    template = "template__policy", "template__name", "template__managed_cluster"
    columns = {
        ComplianceEvent: (*template, "time", "message__text", "cause", "unseen_since"),
        Span: (*template, "kind", "start", "end"),
        Episode: (*template, "kind", "start", "last", "end", "count"),
        Template: (
            *("policy", "name", "state", "severity", "gone", "seen_at", "message__text", "fault"),
            *("fault_since", "tracker", "holder__recreated", "holder__version"),
        ),
        Message: ("text",),
        models.Availability: ("name", "since", "available"),
    }
    return {
        model.__name__: Counter(model.objects.filter(cluster=cluster).values_list(*names))
        for model, names in columns.items()
    }


def test_history_is_kept_beyond_ten_entries_and_each_text_once(hub, read, items):
    for batch in (updates(flood(40))[:15], updates(flood(40))[15:]):
        read(hub, *batch)
    (item,) = items()
    assert (item["events"], item["meanings"], item["lower_bound"]) == (40, 1, False)
    assert item["causes"] == {"first": 1, "equivalent": 39}
    assert Message.objects.count() == 4
    assert list(Episode.objects.values_list("kind", "start", "count")) == [("flood", T0, 40)]


def test_reading_a_file_twice_changes_nothing(hub, read):
    dump = policy(flood(12)), policy(flood(3), on="west"), {"metadata": {"name": "root"}}
    first, before = read(hub, *dump), stored(hub)
    again = read(hub, *dump)
    assert (first.stored, first.known, again.stored, again.known) == (2, 0, 0, 2)
    assert again.skipped == {"a root policy, whose history is in its replicas": 1}
    assert stored(hub) == before


def test_an_older_dump_adds_history_but_never_overwrites_the_state(hub, read, items):
    history = [(at(0), GOOD), (at(10), BAD), (at(20), FIXED)]
    read(hub, policy(history[2:], severity="high"))
    read(hub, policy(history[:2], severity="low"), captured_at=at(9999))
    assert causes(hub) == ["first", "flip", "flip"]
    assert [(each["state"], each["severity"]) for each in items()] == [("Compliant", "high")]


def test_a_count_is_a_lower_bound_until_the_histories_overlap(hub, read, items):
    history = flood(25)
    read(hub, policy(history[:5]), policy(history))
    assert [(each["events"], each["lower_bound"]) for each in items()] == [(15, True)]
    assert not items(since=stamp(at(16)))[0]["lower_bound"]
    assert not items(until=stamp(at(3)))[0]["lower_bound"]
    read(hub, policy(history[:14]), policy(history[:16]))
    assert [(each["events"], each["lower_bound"]) for each in items()] == [(25, False)]


def test_a_polled_overflow_hides_only_the_time_since_the_last_poll(live, watch):
    watch(live, policy([(T0, GOOD)]))
    watch(live, policy(flood(30, start=1000)), read_at=at(990))
    assert list(Span.objects.filter(kind="overflow").values_list("start", "end")) == [
        (at(990), at(1020))
    ]


TEXTS = [GOOD, BAD, FIXED, NO_CRD, conflict(0), conflict(1), conflict(2)]
names = (f"cluster-{number}" for number in count())


@st.composite
def dumps(draw):
    """Dumps of objects that change: (capture time, objects of one kind)."""
    steps = st.tuples(st.sampled_from([0, 0.5, 2, 2, 400]), st.sampled_from(TEXTS))
    history, second = [], 0
    for step, text in draw(st.lists(steps, min_size=draw(st.sampled_from([1, 45])), max_size=60)):
        history.append((at(second := second + step), text))
    found = []
    for end in draw(st.lists(st.integers(1, len(history)), min_size=2, max_size=8)):
        time, text = history[end - 1]
        metadata = {"uid": f"life-{end // 40}", "creationTimestamp": stamp(at(end // 40))}
        results = dict.fromkeys(["a", "b"][: end % 3], "pass" if text == GOOD else "fail")
        found += [
            (time, [policy(history[:end], template="ab"[end > 50], metadata=metadata)]),
            (time, [objects.subscription(None if end % 3 else text)]),
            (time, [objects.report(results, name=f"report-{end % 2}")]),
            (time, [objects.managed_cluster("east", str(text == GOOD), time)]),
        ]
    return [*found, (at(second), updates(history)[:: draw(st.sampled_from([3, 11]))])]


@pytest.mark.slow
@settings(max_examples=15)
@given(dumps(), st.integers())
def test_any_order_and_repetition_of_dumps_stores_the_same(snapshot, read, inputs, seed):
    chance = random.Random(seed)
    shuffled = inputs + chance.sample(inputs, 4)
    chance.shuffle(shuffled)
    results = []
    for order in (inputs, shuffled):
        cluster = snapshot(next(names))
        for time, batch in order:
            read(cluster, *chance.sample(batch, len(batch)), captured_at=time)
        results.append(stored(cluster))
    assert results[0] == results[1]


def test_only_the_changes_of_a_polled_object_are_kept(live, watch):
    same, other = objects.constraint(["a", "b"]), objects.constraint(["b", "a"], time=at(60))
    watch(live, same, other)
    watch(live, other, objects.constraint(time=at(60)), objects.constraint(["a"], time=at(60)))
    assert causes(live) == ["first", "flip", "flip"]
    assert ComplianceEvent.objects.count() == 3


def test_a_change_that_only_a_list_reveals_may_hide_others(live, watch, items):
    watch(live, objects.subscription(), change="ADDED", now=at(0))
    watch(live, objects.subscription(), change="ADDED", now=at(100), read_at=at(50))
    assert not items()[0]["lower_bound"]
    watch(live, objects.subscription("no luck"), change="ADDED", now=at(900), read_at=at(100))
    assert items()[0]["lower_bound"]


def test_a_dump_between_two_alike_makes_the_later_one_an_event(hub, read):
    for second, failure in ((0, "no luck"), (20, "no luck")):
        read(hub, objects.subscription(failure), captured_at=at(second))
    assert causes(hub) == ["first"]
    read(hub, objects.subscription(), captured_at=at(10))
    assert causes(hub) == ["first", "flip", "flip"]


def test_a_result_that_leaves_its_report_is_not_called_fixed(polled, watch, items):
    live = polled()
    watch(live, objects.report({"a": "fail", "b": "fail"}), objects.report({"b": "pass"}))
    assert [(each["state"], each["deleted"]) for each in items()] == [
        ("Unknown", True),
        ("Compliant", False),
    ]


def test_a_result_keeps_its_history_when_it_moves_to_another_report(polled, watch, items):
    live = polled()
    old = objects.report({"a": "fail"}, name="old")
    watch(live, old, objects.report({"a": "pass"}, name="new"))
    watch(live, old, change="DELETED")
    assert [(each["state"], each["events"]) for each in items()] == [("Compliant", 2)]


def test_time_between_a_deletion_and_a_return_is_not_time_in_compliance(polled, watch, items):
    live = polled()
    first = policy([(at(0), GOOD)], metadata={"uid": "1"})
    watch(live, first, now=at(0))
    watch(live, first, change="DELETED", now=at(25))
    watch(live, policy([(at(50), GOOD)], metadata={"uid": "2"}), now=at(50))
    (item,) = items(until=stamp(at(100)))
    assert (item["time_in_compliance"], item["recreated"], item["events"]) == (0.75, True, 2)


def test_a_megabyte_message_and_huge_names_are_stored_whole(hub, read, items):
    text = "NonCompliant; " + "".join(random.Random(1).choices("abc ,;", k=10**6))
    name = "".join(random.Random(2).choices("abcdefgh", k=20_000))
    read(hub, policy([(T0, text)], template=name))
    assert (Message.objects.get().text, items()[0]["template"]) == (text, name)


def test_retention_removes_old_history_and_keeps_the_present(live, watch, items):
    old, kept = flood(30), policy(flood(30), on="west")
    watch(live, *updates(old), now=at(30))
    watch(live, *updates(old, on="west"), now=at(30))
    watch(live, policy(old), change="DELETED", now=at(40))
    prune(live)
    # The two messages are the latest, and the one that its finding quotes.
    assert [model.objects.count() for model in TABLES] == [0, 1, 0, 1, 1, 2, 0]
    watch(
        live, kept, policy([*old, (timezone.now() - timedelta(minutes=1), conflict(0))], on="west")
    )
    assert [(each["state"], each["causes"]) for each in items()] == [
        ("NonCompliant", {"equivalent": 1})
    ]


def test_a_dump_from_before_the_retained_history_does_not_become_the_present(
    live, watch, read, items
):
    watch(live, policy([(at(100), BAD)]))
    prune(live)
    read(live, policy([(T0, GOOD)]))
    assert (items()[0]["time_in_compliance"], Template.objects.get().message.text) == (0, BAD)


def test_retention_keeps_the_outage_that_still_lasts(live, watch, read, items):
    watch(live, policy([(T0, GOOD)]))
    for name, status, second in (("east", "True", 0), ("east", "Unknown", 9), ("left", "False", 0)):
        read(live, objects.managed_cluster(name, status, at(second)))
    prune(live)
    assert models.Availability.objects.get().since == at(9)
    assert items()[0]["state"] == "Unknown"


@pytest.mark.django_db(transaction=True)
def test_a_deleted_cluster_leaves_no_rows(hub, read):
    read(hub, *updates(flood(30)))
    read(hub, objects.managed_cluster("east", "True", T0))
    hub.retire()
    Upkeep.claim(1, among=Upkeep.unheld()).run_claimed()
    assert not any(model.objects.exists() for model in TABLES)

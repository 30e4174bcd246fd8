"""A late event is put in its place from a checkpoint, and other rules' results are made again."""

import random

import pytest
from django.db.models import F

from collectors.fields import digest
from collectors.policies import recording, versions
from collectors.policies.messages.meaning import fingerprint
from collectors.policies.models import Checkpoint, ComplianceEvent, Message, Span, Template
from collectors.policies.tracker import Tracker
from collectors.subjects.upkeep import prune
from tests.answers import assess
from tests.policies import objects
from tests.policies.objects import BAD, GOOD, NO_CRD, T0, at, flood, policy, updates
from tests.policies.test_episodes import track
from tests.policies.test_store import TEXTS, stored


def test_a_late_event_replays_only_what_follows_the_checkpoint_before_it(hub, read, monkeypatch):
    history, added, add = flood(1100), [], Tracker.add
    read(hub, *updates(history)[::9], policy(history))
    monkeypatch.setattr(Tracker, "add", lambda *given: added.append(1) or add(*given))
    read(hub, policy([(at(1090.5), GOOD)]))
    assert (len(added), ComplianceEvent.objects.filter(cause="flip").count()) == (101, 2)


@pytest.mark.parametrize("seed", range(5))
def test_a_replay_from_a_checkpoint_stores_what_arrival_in_order_does(
    snapshot, read, monkeypatch, seed
):
    monkeypatch.setattr(recording, "EVENTS_BETWEEN_CHECKPOINTS", 7)
    chance, history, second = random.Random(seed), [], 0
    for _ in range(120):
        second += chance.choice([0, 1, 1, 1, 1, 1, 1, 2, 2, 400])
        history.append((at(second), chance.choice(TEXTS)))
    dumps = [policy(history[:end]) for end in chance.sample(range(1, 121), 25)]
    at_once, one_by_one = snapshot("a"), snapshot("b")
    read(at_once, *dumps)
    for dump in dumps:
        read(one_by_one, dump)
    assert stored(at_once) == stored(one_by_one)
    assert Checkpoint.objects.filter(cluster=one_by_one).count() > 5


def as_if_by_other_rules():
    Message.objects.update(rules_version=0, fingerprint="another shape", gist=F("digest"))
    ComplianceEvent.objects.update(cause="changed")
    Template.objects.update(rules_version=0, fault="An old title")


def test_what_other_rules_made_is_made_again_before_judging(hub, read, items):
    read(hub, *updates(flood(30)))
    before = stored(hub), items()
    as_if_by_other_rules()
    assess()
    assert (stored(hub), items()) == before


def test_a_new_event_is_never_compared_with_another_versions_fingerprint(hub, read):
    read(hub, policy(flood(3)))
    as_if_by_other_rules()
    read(hub, policy(flood(4)))
    causes = ComplianceEvent.objects.order_by("time").values_list("cause", flat=True)
    assert list(causes) == ["first", *["equivalent"] * 3]


def test_a_template_whose_events_have_expired_keeps_its_state_under_new_rules(live, watch, items):
    watch(live, policy([(T0, NO_CRD)]))
    prune(live)
    as_if_by_other_rules()
    assert (items()[0]["fault"], Span.objects.get().start) == ("No CRD for Widget", T0)


def test_the_versions_are_raised_when_the_rules_change():
    """If this fails, raise the version in versions.py, and put the new digest here."""
    texts = [*TEXTS, "down as of 12:00:10", *(it["message"] for it in objects.olm_samples())]
    prints = digest(*(tuple(fingerprint(text)) for text in texts))
    _, derived, causes = track(enumerate([*texts, *[BAD, GOOD] * 15]))
    assert (versions.FINGERPRINT_VERSION, prints) == (1, 4266834077060599316)
    assert (versions.TRACKER_VERSION, digest(derived, sorted(causes.items()))) == (
        102,
        4668714609655884842,
    )

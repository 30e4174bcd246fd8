from collections import Counter
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from collectors.clusters.models import Cluster
from collectors.events.models import HourTotal, Observation, Sighting
from collectors.events.occurrences import MAX_SPREAD, Span
from collectors.fields import from_micros
from tests.events.fixtures import at, event, readings, rolled_back, store


def hours(cluster):
    rows = HourTotal.objects.filter(cluster=cluster).values_list("hour", "type", "occurrences")
    return {(from_micros(hour).hour, type): total for hour, type, total in rows}


def contents(cluster):
    observations = Observation.objects.filter(event__cluster=cluster)
    sightings = Sighting.objects.filter(cluster=cluster)
    return [
        set(cluster.events.values_list("key", "first_seen", "last_seen", "count", "message__body")),
        set(observations.values_list("event__key", *Span._fields)),
        set(HourTotal.objects.filter(cluster=cluster).values_list("hour", "type", "occurrences")),
        set(sightings.values_list("pattern", "first_seen", "last_seen")),
    ]


def test_a_count_from_3_to_40_adds_37_where_they_happened(snapshot):
    store(snapshot, event(last=at(59), count=3))
    assert hours(snapshot) == {(12, "Warning"): 3}
    store(snapshot, event(last=at(96), count=40))
    assert hours(snapshot) == {(12, "Warning"): 3, (13, "Warning"): 37}


def test_occurrences_between_two_readings_are_spread_evenly(snapshot):
    store(snapshot, event(last=at(179), count=180))
    assert hours(snapshot) == {(hour, "Warning"): 60 for hour in (12, 13, 14)}


def test_the_highest_count_wins_and_the_rest_is_already_known(snapshot):
    newer, older = event(last=at(9), count=5, message="new"), event(count=2, message="old")
    assert store(snapshot, newer).stored == 1
    tally = store(snapshot, older, newer, {"metadata": {}})
    assert (tally.stored, tally.known, tally.skipped) == (0, 2, {"event has no name": 1})
    assert snapshot.events.values_list("count", "message__body").get() == (5, "new")


def test_an_edit_that_keeps_the_count_wins_by_its_resource_version(snapshot):
    versions = [event(message=text) for text in ("newer", "older")]
    for item, version in zip(versions, ("10", "9"), strict=True):
        item["metadata"]["resourceVersion"] = version
        store(snapshot, item)
    assert snapshot.events.get().message.body == "newer"


def test_a_reused_name_with_another_first_seen_is_another_event(snapshot):
    store(snapshot, event("bootstrap-finished"), event("bootstrap-finished", first=at(600)))
    assert snapshot.events.count() == 2


def test_observations_are_thinned_to_one_in_five_minutes(snapshot):
    for minute in range(1, 20):
        store(snapshot, event(last=at(minute), count=minute + 1))
    assert sorted(Observation.objects.values_list("total", flat=True)) == [5, 10, 15, 20]


@pytest.mark.django_db
@settings(max_examples=60)
@given(readings(), st.randoms())
def test_order_batching_and_repetition_dont_matter(items, random):
    with rolled_back():
        whole, pieces = (Cluster.objects.create(name=it, access="snapshot") for it in "ab")
        store(whole, *items)
        for item in random.sample(items * 2, 2 * len(items)):
            store(pieces, item)
        assert contents(pieces) == contents(whole)
        total = sum(whole.events.values_list("count", flat=True))
        assert sum(total for _, _, total in contents(whole)[2]) == total


@given(st.integers(0, 999), st.integers(0, 999), st.integers(0, 60), st.integers(1, 99))
def test_a_span_puts_each_occurrence_in_its_own_bucket(since, length, added, width):
    times = [since + (step + 1) * length // added for step in range(added)]
    spread = Span(since, 1, since + length, 1 + added).spread(width, 100, 1500)
    assert dict(spread) == Counter(time - time % width for time in times if 100 <= time < 1500)


def test_a_span_of_decades_is_spread_over_its_last_days_only():
    seen = 200 * MAX_SPREAD
    buckets = dict(Span(0, 1, seen, 10**9).spread(MAX_SPREAD // 90))
    assert (min(buckets), sum(buckets.values())) == (seen - MAX_SPREAD, 10**9 - 1)


@pytest.mark.postgresql
def test_the_longest_fields_fit_every_index(snapshot):
    def noise(seed):
        """Four bytes a character, and nothing for PostgreSQL to compress."""
        return "".join(map(chr, Random(seed).sample(range(0x10000, 0x110000), 600)))

    source = {"component": noise(0), "host": noise(1)}
    words = {"type": noise(2), "reason": noise(3), "about": f"{noise(4)}/{noise(5)}"}
    store(snapshot, event(noise(6), noise(7), source=source, **words))
    stored = snapshot.events.get()
    assert (stored.reason, stored.object) == (noise(3)[:200], noise(5)[:512])

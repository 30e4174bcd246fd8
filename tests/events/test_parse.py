import json
from datetime import timedelta

import pytest

from collectors.events.parse import MAX_MESSAGE, UnusableEventError, newest_time, parse_event
from collectors.fields import from_micros
from collectors.formats.decoding import decode_json
from tests.events.fixtures import at, event, stamp


def read(item, now=None):
    return parse_event(item, now or at(600), now or at(600))


def bare(**fields):
    return {"metadata": {"name": "e", "creationTimestamp": stamp(at(1))}, **fields}


def times(reading):
    return from_micros(reading.first_seen), from_micros(reading.last_seen), reading.total


@pytest.mark.parametrize(
    ("item", "expected", "origins"),
    [
        (event(last=at(9), count=5.0), (at(0), at(9), 5), "firstTimestamp lastTimestamp"),
        (event(last=at(9), count=4), (at(0), at(9), 4), "firstTimestamp lastTimestamp"),
        (
            bare(eventTime="2024-03-01T12:00:00.000123Z", lastTimestamp=None, count=None),
            (at(0) + timedelta(microseconds=123),) * 2 + (1,),
            "eventTime eventTime",
        ),
        (
            bare(eventTime=stamp(at(0)), series={"count": 7, "lastObservedTime": stamp(at(30))}),
            (at(0), at(30), 7),
            "eventTime series.lastObservedTime",
        ),
        (bare(), (at(1), at(1), 1), "metadata.creationTimestamp metadata.creationTimestamp"),
        (
            bare(firstTimestamp="0001-01-01T00:00:00Z", lastTimestamp=stamp(at(-5)), count=0),
            (at(-5), at(-5), 1),
            "metadata.creationTimestamp lastTimestamp",
        ),
        (
            bare(deprecatedFirstTimestamp="2024-03-01T14:00:00+02:00", deprecatedCount="3"),
            (at(0), at(0), 3),
            "firstTimestamp firstTimestamp",
        ),
    ],
)
def test_every_style_has_a_first_seen_a_last_seen_and_a_count(item, expected, origins):
    reading = read(item)
    assert times(reading) == expected
    assert f"{reading.details.first_from.path} {reading.details.last_from.path}" == origins


def test_both_apis_spell_the_same_event():
    core = event(reportingComponent="kubelet")
    renames = {
        "involvedObject": "regarding",
        "message": "note",
        "reportingComponent": "reportingController",
        **{key: f"deprecated{key[0].upper()}{key[1:]}" for key in ("source", "count")},
        **{f"{end}Timestamp": f"deprecated{end.title()}Timestamp" for end in ("first", "last")},
    }
    assert read({renames.get(key, key): value for key, value in core.items()}) == read(core)


@pytest.mark.parametrize("lead", [timedelta(days=3), timedelta(days=2_900_000)])
def test_a_clock_far_ahead_is_flagged_and_moved_back_to_the_servers(lead):
    item = event(first=at(0) + lead, last=at(20) + lead, count=2)
    item["metadata"]["creationTimestamp"] = stamp(at(0))
    reading = read(item, now=at(21))
    assert times(reading) == (at(0), at(20), 2)
    assert reading.details.reported_ahead == at(20) + lead
    assert newest_time(item, now=at(21)) == at(0)


def test_a_clock_slightly_ahead_is_believed():
    reading = read(event(first=at(5)), now=at(0))
    assert (times(reading)[1], reading.details.reported_ahead) == (at(5), None)


def test_odd_text_is_kept_in_a_form_that_databases_take():
    item = decode_json(json.dumps(event(message="a\0b\ud800c 😀 \\u0000")).encode())
    assert read(item).message == "a\ufffdb\ufffdc 😀 \\u0000"
    long = read(event(message="x" * 1_000_000)).message
    assert long == "x" * MAX_MESSAGE + "… [cut from 1,000,000 characters]"


def test_fields_of_the_wrong_type_count_as_absent():
    reading = read(bare(involvedObject=[], source="x", count=[9], reason=5, series=3, related=1))
    assert (reading.object, reading.source, reading.total, reading.reason) == ("", "", 1, "")


@pytest.mark.parametrize("item", [{}, {"metadata": {"name": "e"}}])
def test_an_event_needs_a_name_and_some_time(item):
    with pytest.raises(UnusableEventError):
        read(item)

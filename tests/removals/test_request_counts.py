from datetime import timedelta

import pytest

from collectors.removals.parse.request_counts import parse_request_count
from collectors.removals.usage import ANYONE, hour_of
from tests.removals.made import APP, FLOWS, HOUR, NOW, request_count, slot


def by_hours_ago(item, captured_at=NOW, user=APP):
    usage = parse_request_count(item, captured_at).usage
    return {hour_of(NOW) - row.first // 3600: row.requests for row in usage if row.user == user}


DAY = {0: slot({APP: 1}), 14: slot({APP: 2}), 15: slot({APP: 3}), 22: slot({APP: 4})}


@pytest.mark.parametrize("minutes_later", [0, 33, 5 * 60, -35])
def test_slots_keep_their_hour_when_the_capture_trails_or_leads_the_flush(minutes_later):
    captured_at = NOW + timedelta(minutes=minutes_later)
    assert by_hours_ago(request_count(FLOWS, DAY), captured_at) == {0: 1, 14: 2, 15: 3, 22: 4}


def test_an_idle_hour_is_found_by_the_blank_slot_after_it():
    item = request_count(FLOWS, {22: slot({APP: 4})})
    assert by_hours_ago(item, NOW + 3 * HOUR) == {22: 4}


def test_a_current_hour_with_no_day_beside_it_counts():
    item = request_count(FLOWS, DAY)
    del item["status"]["last24h"]
    assert by_hours_ago(item) == {0: 1}


def test_servers_add_up_and_one_that_undercounts_hides_nobody():
    over, under = slot({APP: 5}, unnamed=3), slot({APP: 7}, unnamed=-2, node="10.0.0.2")
    hour = {"requestCount": 13, "byNode": over["byNode"] + under["byNode"]}
    item = request_count(FLOWS, {0: hour})
    assert (by_hours_ago(item), by_hours_ago(item, user=ANYONE)) == ({0: 12}, {0: 15})


@pytest.mark.parametrize(("age", "hours"), [(HOUR / 2, 0.5), (900 * HOUR, 22.5)])
def test_it_has_been_counting_since_its_creation_but_remembers_22_whole_hours(age, hours):
    counted = parse_request_count(request_count(FLOWS, {}, age=age), NOW)
    assert NOW - counted.counting_since == hours * HOUR


@pytest.mark.parametrize("status", [None, [], {"last24h": [None, 3], "currentHour": "x"}])
def test_an_odd_status_holds_no_requests(status):
    assert by_hours_ago({"metadata": {"name": "pods.v1"}, "status": status}) == {}


@pytest.mark.parametrize("count", [3, 3.0, "3"])
def test_a_count_is_read_however_a_tool_has_rewritten_it(count):
    item = request_count(FLOWS, {0: {"requestCount": count}})
    assert by_hours_ago(item, user=ANYONE) == {0: 3}


def test_an_object_that_names_no_api_is_refused():
    with pytest.raises(ValueError, match=r"resource\.version\.group"):
        parse_request_count({"metadata": {"name": "cluster"}}, NOW)

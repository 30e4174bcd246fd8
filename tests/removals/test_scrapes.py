"""Restarts, load balancers and weeks of uptime, which one lab server can't show."""

import io
from datetime import timedelta

import pytest
from django.utils import timezone

from collectors.removals import models
from collectors.removals.parse.metrics import parse_metrics
from collectors.removals.store.metrics import SCRAPES_TO_MEET_ALL, store_scrape
from collectors.removals.store.request_counts import store_request_counts
from collectors.subjects.upkeep import prune
from tests.removals.made import (
    APP,
    FLOWS,
    HOUR,
    PODS,
    audit_event,
    lines,
    metrics_page,
    request_count,
    slot,
)
from tests.removals.storing import store_audit_log

DAY = timedelta(days=1)


@pytest.fixture
def scrape(live):
    """Times are lengths before now."""
    now, times = timezone.now().replace(microsecond=250_000), []

    def store(ago, uptime, requests=0):
        times.append(now - ago)
        page = metrics_page(now - uptime, {FLOWS: requests}, {FLOWS: "1.26"} if requests else {})
        store_scrape(live, parse_metrics(page), times[-1], began=times[0], scrapes=len(times))

    return store


@pytest.fixture
def requests(live, readiness):
    return lambda: sum(it["requests"] for it in readiness(live)["findings"].values())


def test_replicas_behind_a_load_balancer_make_no_false_traffic(scrape, requests):
    for turn in range(6, 0, -1):
        scrape(turn * HOUR, *[(2 * DAY, 100), (3 * DAY, 7)][turn % 2])
    assert requests() == 107


def test_a_restart_neither_loses_requests_nor_clears_them(scrape, requests):
    scrape(3 * HOUR, DAY, 5)
    scrape(2 * HOUR, 2.5 * HOUR)
    assert requests() == 5
    scrape(HOUR, 2.5 * HOUR, 5)
    assert requests() == 10


def test_a_start_time_that_moves_with_the_clock_is_the_same_process(scrape, requests):
    scrape(2 * HOUR, DAY, 5)
    scrape(HOUR, DAY + timedelta(seconds=1), 6)
    assert requests() == 6


def test_a_counter_older_than_the_window_blocks_only_when_it_moves(scrape, live, readiness):
    scrape(21 * HOUR, 90 * DAY, 5)
    assert "how long ago" in readiness(live)["why"]
    scrape(HOUR / 2, 90 * DAY, 5)
    assert readiness(live)["verdict"] == "ready"
    scrape(0 * HOUR, 90 * DAY, 6)
    assert readiness(live)["findings"][str(FLOWS)]["unnamed_requests"] == 1


@pytest.mark.parametrize(("younger", "verdict"), [(2 * DAY, "ready"), (3 * HOUR, "unknown")])
def test_uptime_counts_once_every_replica_has_surely_answered(
    scrape, live, readiness, younger, verdict
):
    for left in range(SCRAPES_TO_MEET_ALL, 0, -1):
        assert left > 1 or readiness(live)["verdict"] == "unknown"
        scrape(left * HOUR / 12, [9 * DAY, younger][left % 2])
    assert readiness(live)["verdict"] == verdict


def test_the_time_lost_with_a_process_is_not_covered(scrape, live, readiness):
    scrape(30 * HOUR, 31 * HOUR)
    scrape(0 * HOUR, 2 * HOUR)
    assert readiness(live)["coverage_hours"] == {"metrics": 2}


def test_the_control_planes_named_calls_hide_no_caller_that_openshift_counts_apart(live, readiness):
    now = timezone.now()
    counted = metrics_page(now - 3 * DAY, {FLOWS: 5}, client="")
    own = metrics_page(now - 3 * DAY, {FLOWS: 900}, client="kube-apiserver")
    store_scrape(live, parse_metrics(counted + own), now, began=now, scrapes=1)
    named = slot({"system:apiserver": 300}, agent="kube-apiserver/v1.25.3")
    store_request_counts(live, [request_count(FLOWS, {2: named}, now)], now, whole=True)
    item = readiness(live)
    assert (item["verdict"], item["findings"][str(FLOWS)]["unnamed_requests"]) == ("blocked", 5)


def test_retention_removes_old_rows_but_never_what_the_window_needs(scrape, live, readiness):
    for days in (40, 3):
        at = timezone.now() - days * DAY
        store_audit_log(live, io.BytesIO(lines([audit_event(at=at), audit_event(PODS, at=at)])))
    scrape(39 * DAY, 39.5 * DAY, 1)
    live.waivers.create(user=APP, expires_at=timezone.now() - 20 * DAY)
    live.retention_days = 1
    prune(live)
    kept = [models.Request, models.Traffic, models.Watched]
    gone = [models.Process, models.Deprecation, models.Waiver]
    assert [model.objects.count() for model in kept + gone] == [1, 1, 1, 0, 0, 0]
    [caller] = readiness(live)["findings"][str(FLOWS)]["callers"]
    assert caller["first_call"] == at.replace(microsecond=0)

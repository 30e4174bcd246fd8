"""These test when a source is polled next, and what state people are shown."""

from datetime import timedelta

import pytest

from collectors.api import errors
from collectors.api.polling import Collector
from collectors.clusters.models import Cluster
from collectors.clusters.source_kinds import SOURCE_KINDS


@pytest.fixture
def cluster(db):
    return Cluster.objects.create(name="lab")


@pytest.fixture
def attempt(cluster, poll, monkeypatch):
    """Poll a source whose collector raises this, if anything."""

    def run(error=None, behind=False):
        def collect(poll):
            poll.behind = behind
            if error:
                raise error

        monkeypatch.setitem(SOURCE_KINDS, "events", Collector("events", "", collect))
        return poll(cluster, "events")

    return run


def wait_of(source):
    return (source.due_at - source.last_attempt).total_seconds()


def test_failures_back_off_to_a_limit_and_a_success_ends_that(attempt):
    for seconds in (10, 20, 40, 80, 160, 320, 600, 600):
        assert seconds <= wait_of(attempt(errors.Unreachable("No."))) < 1.2 * seconds + 5
    source = attempt()
    assert (source.state, source.failures, source.error, wait_of(source)) == ("ok", 0, "", 60)


@pytest.mark.parametrize(("asked", "seconds"), [(1, 10), (900, 900), (10**15, 3600)])
def test_retry_after_lengthens_the_wait_up_to_an_hour(attempt, asked, seconds):
    assert seconds <= wait_of(attempt(errors.PollError("Later.", asked))) < seconds + 7


def test_a_missing_api_is_no_failure_and_is_looked_for_less_often(attempt):
    source = attempt(errors.NotInstalled("None."))
    assert (source.state, source.failures, wait_of(source)) == ("not_installed", 0, 300)


def test_a_failure_keeps_the_last_success_and_that_it_was_behind(attempt):
    first = attempt(behind=True)
    assert (first.state, first.is_busy) == ("stale", True)
    failed = attempt(errors.PollError("No."))
    assert (failed.state, failed.last_success, failed.behind) == ("error", first.last_success, True)
    assert attempt().state == "ok"


def test_an_unexpected_failure_shows_its_kind_and_not_its_text(attempt):
    source = attempt(KeyError("a secret"))
    assert source.error == "Watchkeeper failed with KeyError. Its log has the detail."


@pytest.mark.parametrize(
    ("minutes", "paused", "state", "words"),
    [(4, False, "ok", ""), (6, False, "stale", "worker running?"), (6, True, "stale", "paused.")],
)
def test_an_old_success_is_stale(cluster, attempt, minutes, paused, state, words):
    source = attempt()
    source.last_success -= timedelta(minutes=minutes)
    source.cluster.paused = paused
    assert source.state == state
    assert source.explanation.endswith(words)


def test_policies_are_polled_every_minute_whatever_the_cluster_says(cluster):
    cluster.poll_interval = 900
    intervals = {source.name: source.interval.total_seconds() for source in cluster.sources.all()}
    assert (intervals["policies"], intervals["events"]) == (60, 900)

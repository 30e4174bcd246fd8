"""Beat's schedule runs for a day against a real API server, on a clock that jumps ahead.

Only this process's clock moves. It starts at the real time and never goes back, so the server looks
like one that started that morning. The test dates the events itself, as a kubelet would.
"""

from datetime import timedelta

import pytest
from django.utils import timezone

from collectors.celery import run_job
from collectors.clusters.models import Upkeep
from collectors.findings.models import Assessor
from collectors.findings.validity import current
from collectors.jobs import beat
from collectors.subjects.registry import subjects
from tests.events.fixtures import event

HOUR = timedelta(hours=1)
STEP = timedelta(minutes=55)  # A longer silence would be a gap, as events last for an hour.


@pytest.fixture
def cluster(old_kube, connect, monkeypatch, time_machine):
    """Return a cluster whose jobs are run as soon as beat sends them."""
    time_machine.move_to(timezone.now())
    monkeypatch.setattr(run_job, "delay", run_job)
    Upkeep.request()
    Assessor.objects.create()
    cluster = connect(old_kube, poll_interval=1800, retention_days=1)
    # These sources keep no history, so a day of them would only take time.
    unused = [*subjects["upgrades"].sources, *subjects["kubelet"].sources]
    cluster.sources.filter(name__in=unused).update(due_at=None)
    return cluster


def run_due_jobs():
    while beat.enqueue_due():
        pass


def stored_answer(cluster, subject):
    """Read the row itself, as a page would make the assessment if the worker had not."""
    return cluster.assessments.filter(current()).get(subject=subject).text


def test_events_retention_coverage_and_assessments_follow_the_clock(
    old_kube, cluster, time_machine, admin_client
):
    def item_of(route):
        return admin_client.get(f"/api/v1/{route}").json()["items"][0]

    start = timezone.now()
    old_kube.apply(event("yesterday", first=start - 12 * HOUR))
    for step in range(27):
        age, is_crashing = step * STEP, step < 6
        time_machine.move_to(start + age, tick=False)
        if is_crashing:
            old_kube.apply(event("crashing", first=start, last=start + age, count=1 + 10 * step))
        run_due_jobs()

        expected = {"crashing": 1 + 10 * min(step, 5)} | (
            {"yesterday": 1} if age < 12 * HOUR else {}
        )
        assert dict(cluster.events.values_list("name", "count")) == expected, age
        assert stored_answer(cluster, "events") == ("1 warning" if step <= 6 else "None"), age
        is_covered = age >= 20 * HOUR
        assert stored_answer(cluster, "removals").startswith("Ready") == is_covered, age
        assert item_of("readiness")["verdict"] == ("ready" if is_covered else "unknown"), age
    assert not cluster.gaps.exists()

    # Nothing runs for seven hours. In that time the last event passes its retention.
    time_machine.shift(7 * HOUR)
    assert item_of("readiness")["verdict"] == "unknown"
    run_due_jobs()
    assert item_of("readiness")["verdict"] == "ready"
    assert [(gap.source, gap.end - gap.start) for gap in cluster.gaps.all()] == [
        ("events", 6 * HOUR)
    ]
    assert stored_answer(cluster, "events") == "Unknown"
    Upkeep.request()  # The server still has the events, so the last list stored them again.
    run_due_jobs()
    assert not cluster.events.exists()

"""A source that fails is a finding."""

from datetime import timedelta

from django.utils import timezone

from collectors.findings.validity import mark_outdated
from tests.findings.conftest import polled


def become(cluster, *names, **fields):
    (cluster.sources.filter(name__in=names) if names else cluster.sources).update(**fields)
    mark_outdated([cluster])


def told(items):
    return [(it["check"], it["kind"], it["name"], it["confirmed"]) for it in items]


def test_a_revoked_token_is_one_finding_from_the_poll_that_meets_it(kube, connect, poll, listed):
    cluster = connect(kube, token="revoked")
    for name in ("version", "events"):
        poll(cluster, name)
    (finding,) = cluster.findings.all()  # no page has asked yet
    assert finding.message.startswith("Version and Events: The cluster refused the credentials.")
    cluster.sealed_secrets = connect(kube, name="other").sealed_secrets
    cluster.save()
    for name in ("version", "events"):
        poll(cluster, name)
    assert told(listed(state="closed")) == [("unauthorized", "Cluster", "lab", True)]


def test_a_denied_source_stays_open_while_the_cluster_is_out_of_reach(db, listed):
    east = polled("east")
    become(east, "events", outcome="forbidden", error="It may not list events.")
    assert told(listed()) == [("forbidden", "Source", "events", True)]
    become(east, outcome="unreachable")
    assert told(listed()) == [
        ("unreachable", "Cluster", "east", True),
        ("forbidden", "Source", "events", False),
    ]
    become(east, outcome="ok", last_success=timezone.now())
    assert listed(subject="sources") == []


def test_pausing_a_cluster_raises_nothing_and_resolves_nothing(db, listed):
    quiet, down = polled("quiet", paused=True), polled("down")
    become(quiet, last_success=timezone.now() - timedelta(days=1))
    become(down, outcome="unreachable")
    listed()
    down.paused = True
    down.save()
    assert told(listed()) == [("unreachable", "Cluster", "down", False)]


def test_polls_that_stopped_are_a_finding_and_a_first_poll_that_is_behind_is_none(db, listed):
    left, read_at = polled("left"), timezone.now() - timedelta(hours=2)
    become(left, last_success=read_at)
    become(polled("new"), "events", behind=True)
    assert told(listed()) == [("stale", "Cluster", "left", True)]
    assert left.findings.get().since == read_at + timedelta(minutes=5)

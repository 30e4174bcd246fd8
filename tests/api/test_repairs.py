"""Failing sources stop backing off as soon as there is a sign that their cause was mended."""

from datetime import timedelta

import pytest
from django.utils import timezone

from collectors.clusters.models import ConnectionTest

OUTCOMES = {
    "events": "unauthorized",
    "metrics": "unreachable",
    "discovery": "error",
    "policies": "forbidden",
    "subscriptions": "ok",
    "constraints": "not_installed",
}


def back_off(cluster, **more):
    cluster.sources.update(due_at=timezone.now() + timedelta(minutes=5))
    for name, outcome in (OUTCOMES | more).items():
        cluster.sources.filter(name=name).update(outcome=outcome)
    return cluster


def due(cluster):
    return set(cluster.sources.filter(due_at__lte=timezone.now()).values_list("name", flat=True))


@pytest.mark.parametrize(
    ("token", "woken"), [(None, {"events", "metrics", "discovery", "policies"}), ("wrong", set())]
)
def test_a_connection_test_that_passes_wakes_the_failing_sources(kube, connect, token, woken):
    cluster, other = back_off(connect(kube, token=token)), back_off(connect(kube, "other"))
    ConnectionTest.run_if_due(ConnectionTest.objects.create(cluster=cluster).pk)
    assert (due(cluster), due(other)) == (woken, set())


@pytest.mark.parametrize(
    ("before", "woken"),
    [
        ("unreachable", {"events", "metrics"}),
        ("forbidden", {"events", "metrics", "policies"}),
        ("error", {"events", "metrics", "discovery"}),
        ("ok", set()),
    ],
)
def test_a_source_that_recovers_wakes_those_that_failed_alike(kube, connect, poll, before, woken):
    cluster = back_off(connect(kube), version=before)
    assert poll(cluster, "version").state == "ok"
    assert due(cluster) == woken

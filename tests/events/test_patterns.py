from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import call_command
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.events.patterns import mask
from dashboard.events import patterns
from dashboard.events.filters import PageFilters
from dashboard.events.selection import Selection
from tests.events.fixtures import at, event, store
from tests.lab.programs import sample


def groups(user, **filters):
    return patterns.folds(Selection.of(user, PageFilters(**filters)))


@pytest.mark.parametrize(
    ("message", "masked"),
    [
        ("Created pod: web-7d9c5b6f4-x2x9z", "Created pod: web-<suffix>"),
        ("Created pod: web-5f7b9c-bq4zl", "Created pod: web-<suffix>"),
        ("dial tcp 10.0.3.4:8443 and [fd00::1]:443", "dial tcp <address> and <address>"),
        ("pulled sha256:9f86d081884c7d65 in 1m2.5s", "pulled sha256:<id> in <duration>"),
        ("0/6 nodes at 2024-03-01T12:00:00Z", "<n>/<n> nodes at <time>"),
        ("uid 0b1c2d3e-0000-4a5b-8c7d-0123456789ab", "uid <id>"),
        ("k8s oauth2 proxy-https added, decade", "k8s oauth2 proxy-https added, decade"),
    ],
)
def test_what_varies_is_masked_and_words_are_not(message, masked):
    assert mask(message) == masked


def test_a_group_tells_how_often_where_and_since_when(snapshot, admin_user):
    other = Cluster.objects.create(name="prod-2", access="snapshot", captured_at=at(600))

    def pulling(pod, **fields):
        return event(pod, about=f"Pod/{pod}", message=f"Back-off pulling for {pod}", **fields)

    store(
        snapshot, pulling("web", first=at(9), last=at(599), count=40), pulling("api", first=at(9))
    )
    store(
        other, pulling("web", first=at(2)), event("rare"), event("fine", type="Normal", reason="Ok")
    )
    problem, routine = groups(admin_user)
    assert (problem.total, problem.objects, problem.clusters) == (43, 4, 2)
    assert (problem.example.template, problem.variants) == ("Back-off pulling for <name>", 2)
    assert (problem.first_cluster, problem.first_seen, routine.total) == (other, at(0), 1)
    inside = Selection.of(admin_user, PageFilters(group=problem.example.digest))
    assert [fold.total for fold in patterns.folds(inside)] == [42, 1]


def test_new_and_stopped(snapshot, admin_user):
    store(
        snapshot,
        event("a", reason="Steady", last=at(599), count=500),
        event("b", reason="Over", last=at(100), count=100),
        event("c", reason="Rare", last=at(400), count=3),
        event("d", reason="Fresh", first=at(590)),
    )
    assert {it.example.reason: (it.is_new, it.has_stopped) for it in groups(admin_user)} == {
        "Steady": (False, False),
        "Over": (False, True),
        "Rare": (False, False),
        "Fresh": (True, False),
    }


@pytest.mark.parametrize(("unread_hours", "stopped"), [(0, True), (3, False)])
def test_nothing_has_stopped_on_a_cluster_that_isnt_being_read(admin_user, unread_hours, stopped):
    now, cluster = timezone.now(), Cluster.objects.create(name="prod")
    store(cluster, event(first=now - timedelta(hours=3)))
    cluster.sources.update(outcome="ok", last_success=now - timedelta(hours=unread_hours))
    assert groups(admin_user)[0].has_stopped is stopped


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ('Degraded changed from False to True ("NodeInstaller: 1 of 3")', True),
        ('Progressing changed from False to True (""),Available changed from True to False', True),
        ('Degraded changed from True to False ("All is well")', False),
        ('Degraded message changed from "a" to "b"', False),
    ],
)
def test_an_operator_in_trouble_is_a_problem_though_normal(snapshot, admin_user, change, problem):
    message = f"Status for clusteroperator/etcd changed: {change}"
    store(snapshot, event(type="Normal", reason="OperatorStatusChanged", message=message))
    assert groups(admin_user)[0].example.problem is problem


@pytest.mark.slow
def test_the_sample_must_gather_folds_to_what_went_wrong_in_its_install(admin_user):
    archive = sample("openshift/must-gather-4.9.tar.xz")
    call_command("ingest", "--cluster", "mg", archive, stdout=StringIO())
    folds = groups(admin_user)
    assert len({(it.example.reason, it.example.kind) for it in folds}) == 191
    assert sum(it.total for it in folds) == sum(
        Cluster.objects.get().events.values_list("count", flat=True)
    )
    problems = [it.example.reason for it in folds if it.example.problem]
    assert problems[0] == "FailedMount"
    assert "OperatorStatusChanged" in problems[:15]


def test_a_problem_that_went_on_after_the_range_hasnt_stopped(snapshot, admin_user):
    for name, first in (("early", 0), ("late", 500)):
        store(snapshot, event(name, first=at(first), last=at(first + 99), count=100))
    store(snapshot, event("over", reason="Over", last=at(50), count=50))
    found = groups(admin_user, since=at(0), until=at(120))
    assert [(it.example.reason, it.has_stopped, it.seen_again) for it in found] == [
        ("BackOff", False, at(599)),
        ("Over", True, None),
    ]


def test_a_gap_or_a_later_file_is_not_silence(snapshot, admin_user):
    store(snapshot, event(last=at(100), count=100))
    assert not groups(admin_user)[0].has_stopped
    store(snapshot, event("later", reason="Later", first=at(600)))
    assert groups(admin_user)[0].has_stopped
    snapshot.record_gap("events", at(101), at(590), "Lost.")
    assert not groups(admin_user)[0].has_stopped


def test_a_node_is_one_object_in_whatever_namespaces_its_events_are(snapshot, admin_user):
    store(snapshot, *(event("e", it, about="Node/n1") for it in ("default", "kube-system")))
    assert groups(admin_user)[0].objects == 1

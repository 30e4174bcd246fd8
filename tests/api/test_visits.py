"""A worker's visits of a real API server, on a clock that jumps to the time when each is due."""

import re
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from collectors.api import client, session, visiting
from collectors.api.discovery import parse_groups
from collectors.api.visiting import poll_cluster
from collectors.clusters.models import Cluster, Visit
from collectors.clusters.trust import with_sources
from collectors.findings.assessing import assess_due
from collectors.objects.models import StoredObject
from tests.api.stored import counts
from tests.events.fixtures import event
from tests.lab import proxy as faults
from tests.lab.crds import loose_crd
from tests.lab.processes import wait_for
from tests.lab.writer import POLICY_CRD
from tests.policies.objects import policy
from tests.upgrades.objects import budget


@pytest.fixture
def visit(time_machine, monkeypatch):
    """Run the next visit as a worker would, and return the tables that it wrote to, in order."""
    monkeypatch.setattr(visiting, "SAVE_EVERY_SECONDS", 600)
    # Midnight, when lists are stored again, is kept out of the way.
    time_machine.move_to(timezone.now().replace(hour=1) + timedelta(days=1))

    def run():
        row = Visit.objects.get()
        time_machine.move_to(max(row.due_at, timezone.now()) + timedelta(seconds=1), tick=False)
        with CaptureQueriesContext(connection) as queries:
            Visit.run_if_due(row.pk)
            assess_due(Cluster.objects.all())
        writes = (
            re.match(r'(UPDATE|INSERT.*? INTO|DELETE FROM) "?(\w+)', it["sql"]) for it in queries
        )
        return [write[2] for write in writes if write]

    return run


@pytest.fixture
def requests(monkeypatch):
    """Hold the path and status of each request that succeeds. A watch's path ends with "?"."""
    made, real = [], session.Session.open

    @contextmanager
    def recording(self, path, query, *rest, **options):
        with real(self, path, query, *rest, **options) as response:
            made.append((path + "?" * ("watch" in query), response.status))
            yield response

    monkeypatch.setattr(session.Session, "open", recording)
    return made


def keep_only(cluster, *names):
    cluster.sources.exclude(name__in=names).update(due_at=None)


def status_of(name):
    return with_sources(Cluster.objects.all())[0].statuses[name]


def test_an_idle_cluster_costs_one_look_and_one_row_and_stays_trusted(
    kube, connect, namespace, visit, requests, admin_client
):
    kube.apply(POLICY_CRD, event("old", namespace, timezone.now(), type="Normal"))
    cluster = connect(kube)
    visit(), visit(), requests.clear()
    assert visit() == ["clusters_visit"] * 2  # These are the claim and the end.
    assert Counter(requests).most_common(1)[0][1] == 1
    assert {("/apis", 304), ("/api/v1/namespaces/kube-system", 200)} < set(requests)

    # The rows of the sources, and the assessments, grow older than a source may be.
    written = {table for _ in range(4) for table in visit()}
    assert written <= {"clusters_visit", "clusters_source", "removals_process", "removals_watched"}
    (events,) = cluster.sources_in_order("events")
    assert (events.last_success, events.due_at) == (
        timezone.now(),
        timezone.now() + events.interval,
    )
    assert events.saved.last_success < timezone.now() - timedelta(minutes=5)
    states = admin_client.get("/api/v1/clusters").json()["items"][0]["sources"]
    assert {it["state"] for it in states} == {"ok", "not_installed"}

    requests.clear()
    kube.apply(event("new", namespace, timezone.now()))
    assert "findings_assessment" in visit()
    assert counts(cluster) == {"old": 1, "new": 1}
    assert requests.count(("/api/v1/events", 200)) == 1  # Its cursor wasn't taken to be old.


def test_a_silence_is_counted_from_the_last_quiet_poll(kube, connect, visit, time_machine):
    keep_only(cluster := connect(kube, poll_interval=1800), "events")
    visit(), visit(), visit()
    last_read = timezone.now()
    time_machine.shift(timedelta(hours=2))
    assert status_of("events").state == "stale"
    visit()
    assert (cluster.gaps.get().start, status_of("events").state) == (last_read, "ok")


def test_a_long_empty_source_is_asked_less_often_until_it_has_an_object(
    kube, connect, namespace, visit, monkeypatch
):
    def minutes_to_next():
        visit()
        return (Visit.objects.get().due_at - timezone.now()) / timedelta(minutes=1)

    monkeypatch.setattr("collectors.clusters.models.status.LONG_EMPTY", timedelta(minutes=1))
    kube.apply(POLICY_CRD)
    keep_only(connect(kube), "policies")
    assert [minutes_to_next() for _ in range(3)] == [1, 5, 5]
    assert status_of("policies").overdue_at == timezone.now() + timedelta(minutes=17)
    kube.apply(policy([], on=namespace) | {"status": {}})
    assert minutes_to_next() == 1


def test_poll_now_is_heard_after_a_quiet_poll_and_during_one(
    kube, connect, visit, monkeypatch, time_machine
):
    keep_only(cluster := connect(kube), "version")
    visit(), visit()
    cluster.poll_soon("version")
    assert cluster.sources_in_order("version")[0].is_busy
    assert "clusters_source" in visit()

    def get_and_ask(*arguments):
        time_machine.shift(1)
        cluster.poll_soon("version")
        return real(*arguments)

    real = client.Client.get
    monkeypatch.setattr(client.Client, "get", get_and_ask)
    visit()
    assert (cluster.sources_in_order("version")[0].is_busy, Visit.due().count()) == (True, 1)


def test_the_watches_of_all_sources_and_namespaces_wait_side_by_side(
    kube, proxy, connect, namespace
):
    def once_all_are_open(exchange):
        all_open.wait(60)
        exchange.reply(*exchange.upstream())

    kube.apply(POLICY_CRD)
    cluster, names = (
        connect(proxy, namespaces=["default", namespace]),
        ["events", "nodes", "policies"],
    )
    poll_cluster(cluster, names)
    kube.apply(event("elsewhere", "kube-system"))
    all_open = threading.Barrier(5)
    with proxy.showing(once_all_are_open, on="watch") as watches:
        assert {it.state for it in poll_cluster(cluster, names)} == {"ok"}
    assert watches.hits == 5


def test_a_cluster_that_is_down_costs_one_request_and_is_retried_in_one_visit(proxy, connect):
    cluster = connect(proxy)
    with proxy.showing(faults.cut_short):
        sources = poll_cluster(cluster)
    assert (proxy.seen, cluster.visit.is_unanswered) == (["get kube-system"], True)
    assert {it.state for it in sources} == {"unreachable", "not_installed"}


def test_a_source_that_hangs_holds_up_no_later_poll_of_another(
    transactional_db, kube, proxy, connect, namespace, monkeypatch
):
    def work():
        with closing(connection):
            Visit.run_if_due(cluster.visit.pk)

    monkeypatch.setattr(visiting, "SAVE_EVERY_SECONDS", 0.1)
    keep_only(cluster := connect(proxy), "events", "metrics")
    with ThreadPoolExecutor() as pool, proxy.showing(faults.hang, on="metrics"):
        pool.submit(work)
        wait_for(lambda: status_of("events").state == "ok")
        kube.apply(event("later", namespace))
        cluster.poll_soon("events")
        wait_for(lambda: counts(cluster))
        assert status_of("metrics").state == "pending"
    assert status_of("metrics").state == "unreachable"


def test_discovery_that_was_kept_gives_way_to_a_new_kind_in_a_known_group(kube, connect, poll):
    kube.apply(loose_crd("wgpolicyk8s.io/v1alpha2", "Other"))
    cluster = connect(kube)
    assert poll(cluster, "policyreports").state == "not_installed"
    kube.apply(loose_crd("wgpolicyk8s.io/v1alpha2", "PolicyReport"))
    assert poll(cluster, "policyreports").state == "ok"


def test_a_group_whose_server_is_down_is_asked_and_not_taken_to_be_absent():
    version = {"version": "v1", "freshness": "Stale"}
    group = {"metadata": {"name": "openreports.io"}, "versions": [version]}
    found = parse_groups({"kind": "APIGroupDiscoveryList", "items": [group]}, "etag")
    assert (found.groups["openreports.io"], found.served) == (["v1"], {})


def test_sockets_are_kept_between_visits_and_a_closed_one_fails_no_poll(proxy, connect, visit):
    def note_port(exchange):
        ports.append(exchange.client_address[1])
        exchange.reply(*exchange.upstream())

    def hang_up(exchange):
        exchange.close_connection = True

    ports = []
    keep_only(connect(proxy), "version")
    with proxy.showing(hang_up, times=0) as closing_it, proxy.showing(note_port, on="version"):
        visit(), visit()
        closing_it.times = 1
        visit()
    assert (closing_it.hits, status_of("version").state) == (1, "ok")
    assert ports[0] == ports[1] != ports[2]


def test_an_unchanged_list_opens_no_transaction_and_a_changed_one_is_stored(kube, connect, visit):
    def stored():
        return set(StoredObject.objects.values_list("name", flat=True))

    kube.namespace("shop")
    kube.apply(budget("web"))
    keep_only(connect(kube), "budgets")
    visit()
    StoredObject.objects.update(name="not written again")
    visit()
    assert stored() == {"not written again"}
    kube.apply(budget("cart"))
    visit()
    assert stored() == {"web", "cart"}

"""The polling rules, on a real API server, with exactly the role in deploy/rbac.yaml."""

from datetime import timedelta
from itertools import count

import pytest
from django.utils import timezone

from collectors.api import client, results, visiting, watching
from collectors.events.models import HourTotal
from tests.api.stored import counts, cursor_of
from tests.events.fixtures import at, event
from tests.lab.processes import wait_for


@pytest.fixture
def cluster(kube, connect, namespace):
    return connect(kube, namespaces=[namespace])


@pytest.fixture
def requests(monkeypatch):
    """What the poll asks for: head, list or watch. The requests still go to the server."""
    made, real = [], client.transport.get

    def get(connection, path, query, seconds, **options):
        if path.endswith("/events"):
            made.append("watch" if "watch" in query else "head" if query["limit"] == 1 else "list")
        return real(connection, path, query, seconds, **options)

    monkeypatch.setattr(client.transport, "get", get)
    return made


def test_the_first_poll_lists_in_pages_and_later_ones_only_watch(
    kube, cluster, namespace, poll, requests, monkeypatch
):
    monkeypatch.setattr(client, "PAGE_SIZE", 2)
    kube.apply(*(event(f"e{n}", namespace) for n in range(5)))
    assert poll(cluster, "events").state == "ok"
    assert requests == ["head", "list", "list", "list"]

    requests.clear()
    kube.apply(event("e1", namespace, last=at(9), count=4), event("new", namespace))
    poll(cluster, "events")
    assert set(requests) == {"head", "watch"}
    assert counts(cluster) == {"e0": 1, "e1": 4, "e2": 1, "e3": 1, "e4": 1, "new": 1}


@pytest.mark.postgresql
def test_a_repeated_poll_adds_nothing_twice(kube, cluster, namespace, poll):
    kube.apply(event("e", namespace, last=at(9), count=4))
    poll(cluster, "events")
    before = list(cluster.events.values())
    poll(cluster, "events")
    cluster.sources.update(cursor={})
    poll(cluster, "events")
    assert list(cluster.events.values()) == before


def test_an_event_outlives_its_deletion_and_is_one_event_when_it_comes_back(
    kube, cluster, namespace, poll
):
    poll(cluster, "events")
    brief = event("brief", namespace, last=at(5), count=3)
    kube.apply(brief)
    kube.call("DELETE", kube.path_of(brief))
    poll(cluster, "events")
    assert counts(cluster) == {"brief": 3}

    kube.apply(event("brief", namespace, last=at(90), count=4))
    poll(cluster, "events")
    assert list(cluster.events.values_list("count", flat=True)) == [4]


def test_an_empty_round_leaves_the_cursor_short_of_the_head(kube, cluster, poll, requests):
    before = cursor_of(poll(cluster, "events"))["version"]
    kube.apply(event("elsewhere", "default"))
    assert cursor_of(poll(cluster, "events"))["version"] == before
    assert requests[-2:] == ["head", "watch"]


def test_the_watch_stops_at_the_head_under_a_steady_writer(
    kube, cluster, namespace, poll, monkeypatch
):
    poll(cluster, "events")
    real, written = client.Client.watch, count()

    def watch_while_writing(*arguments):
        kube.apply(event(f"e{next(written)}", namespace))
        return real(*arguments)

    kube.apply(event("elsewhere-too", "default"))
    monkeypatch.setattr(client.Client, "watch", watch_while_writing)
    assert poll(cluster, "events").state == "ok"
    assert counts(cluster) == {"e0": 1}


def test_a_compacted_cursor_lists_afresh_and_is_no_gap(kube, cluster, namespace, poll, requests):
    poll(cluster, "events")
    kube.apply(event("a", namespace), event("b", namespace))
    kube.compact()
    requests.clear()
    assert poll(cluster, "events").state == "ok"
    assert requests == ["head", "watch", "list"]
    assert counts(cluster) == {"a": 1, "b": 1}
    assert not cluster.gaps.exists()


def test_a_list_that_runs_out_of_time_is_behind_and_carries_on(
    kube, cluster, namespace, poll, requests, monkeypatch
):
    kube.apply(*(event(f"e{n}", namespace) for n in range(5)))
    monkeypatch.setattr(client, "PAGE_SIZE", 2)
    with monkeypatch.context() as patch:
        patch.setattr(client.Client, "out_of_time", property(lambda _: "list" in requests))
        source = poll(cluster, "events")
    assert (source.state, len(counts(cluster))) == ("stale", 2)
    assert source.explanation.startswith("Behind")
    assert "version" not in cursor_of(source)
    assert source.due_at <= timezone.now()

    assert poll(cluster, "events").state == "ok"
    assert (len(counts(cluster)), requests.count("list")) == (5, 3)


def test_an_expired_continue_token_restarts_the_list(
    kube, cluster, namespace, poll, requests, monkeypatch
):
    kube.apply(*(event(f"e{n}", namespace) for n in range(5)))
    monkeypatch.setattr(client, "PAGE_SIZE", 2)
    with monkeypatch.context() as patch:
        patch.setattr(client.Client, "out_of_time", property(lambda _: "list" in requests))
        poll(cluster, "events")
    kube.apply(event("e0", namespace, last=at(9), count=2))
    kube.compact()
    assert poll(cluster, "events").state == "ok"
    assert counts(cluster) == {"e0": 2, "e1": 1, "e2": 1, "e3": 1, "e4": 1}


def test_after_an_outage_it_catches_up_and_then_lists(kube, cluster, namespace, poll, requests):
    poll(cluster, "events")
    kube.apply(gone := event("gone", namespace))
    kube.call("DELETE", kube.path_of(gone))
    cluster.sources.update(failures=5, outcome="unreachable", last_attempt=timezone.now())
    requests.clear()
    assert poll(cluster, "events").failures == 0
    assert (requests[1], requests[-1]) == ("watch", "list")
    assert counts(cluster) == {"gone": 1}


@pytest.mark.postgresql
def test_rows_and_cursor_are_saved_together_or_not_at_all(
    kube, cluster, namespace, poll, monkeypatch
):
    before = cursor_of(poll(cluster, "events"))
    kube.apply(event("e", namespace))
    with monkeypatch.context() as patch:
        patch.setattr("collectors.events.sql.add_to_hours", lambda *_: 1 / 0)
        source = poll(cluster, "events")
    assert (source.state, cursor_of(source), counts(cluster)) == ("error", before, {})
    poll(cluster, "events")
    assert counts(cluster) == {"e": 1}


@pytest.mark.parametrize(("minutes", "gaps"), [(50, 0), (180, 1)])
def test_a_silence_is_a_gap_only_past_the_ttl(cluster, namespace, poll, minutes, gaps):
    source = poll(cluster, "events")
    read_at = timezone.now() - timedelta(minutes=minutes)
    source.cursor[f"events/{namespace}"]["read_at"] = read_at.isoformat()
    source.save()
    source = poll(cluster, "events")
    found = list(cluster.gaps.values_list("start", "end"))
    assert found == [(read_at, source.last_attempt - timedelta(hours=1))] * gaps


def test_a_head_below_the_cursor_lists_afresh_and_is_a_gap(kube, cluster, namespace, poll):
    source = poll(cluster, "events")
    source.cursor[f"events/{namespace}"]["version"] = "999999999"
    source.save()
    kube.apply(event("e", namespace))
    poll(cluster, "events")
    assert counts(cluster) == {"e": 1}
    assert "restored" in cluster.gaps.get().reason


def test_a_rebuilt_cluster_is_told_by_its_uid(kube, cluster, namespace, poll, requests):
    source = poll(cluster, "events")
    cursor = source.cursor[f"events/{namespace}"]
    uid = kube.call("GET", "/api/v1/namespaces/kube-system")["metadata"]["uid"]
    assert cursor["cluster_uid"] == uid
    cursor["cluster_uid"] = "the one before"
    source.save()
    requests.clear()
    poll(cluster, "events")
    assert requests == ["head", "list"]
    assert "rebuilt" in cluster.gaps.get().reason


def tenant_token(kube, namespace, *verbs):
    token, rbac = kube.account_token(namespace, "tenant"), "rbac.authorization.k8s.io"
    named = {"apiVersion": f"{rbac}/v1", "metadata": {"name": "tenant", "namespace": namespace}}
    rules = [{"apiGroups": [""], "resources": ["events"], "verbs": verbs}]
    binding = {
        "roleRef": {"apiGroup": rbac, "kind": "Role", "name": "tenant"},
        "subjects": [{"kind": "ServiceAccount", "name": "tenant", "namespace": namespace}],
    }
    kube.apply(
        {**named, "kind": "Role", "rules": rules}, {**named, "kind": "RoleBinding", **binding}
    )
    path = f"/api/v1/namespaces/{namespace}/events"
    wait_for(lambda: kube.request("GET", path, token=token).status == 200)
    return token


def test_a_user_limited_to_some_namespaces_gets_their_events(kube, connect, namespace, poll):
    token = tenant_token(kube, namespace, "list", "watch")
    kube.apply(event("mine", namespace))

    denied = poll(connect(kube, "whole", token), "events")
    assert denied.state == "forbidden"
    assert 'cannot list resource "events"' in denied.error

    assert poll(connect(kube, "own", token, namespaces=[namespace]), "events").state == "ok"

    mixed = connect(kube, "mixed", token, namespaces=["default", namespace])
    assert 'namespace "default"' in poll(mixed, "events").error
    assert counts(mixed) == {"mine": 1}


@pytest.mark.parametrize(("others", "state"), [([], "ok"), (["default"], "stale")])
def test_a_namespace_added_during_a_poll_has_still_to_be_read(
    cluster, namespace, poll, monkeypatch, others, state
):
    def edit_and_save(*arguments):
        cluster.namespaces = [namespace, *others]
        cluster.save()
        return results.save_results(*arguments)

    with monkeypatch.context() as meanwhile:
        meanwhile.setattr(visiting, "save_results", edit_and_save)
        assert poll(cluster, "events").state == state
    assert poll(cluster, "events").state == "ok"


def test_a_watch_is_stored_in_batches(kube, cluster, namespace, poll, monkeypatch):
    poll(cluster, "events")
    monkeypatch.setattr(watching, "BATCH", 2)
    kube.apply(*(event(f"e{n}", namespace) for n in range(5)))
    poll(cluster, "events")
    assert len(counts(cluster)) == 5


def test_a_list_large_enough_to_be_compressed_is_read(kube, cluster, namespace, poll):
    kube.apply(*(event(f"e{n}", namespace=namespace, message="x" * 50_000) for n in range(4)))
    assert poll(cluster, "events").state == "ok"
    assert len(counts(cluster)) == 4


def test_a_denied_namespace_costs_the_others_neither_their_pace_nor_a_list(
    kube, connect, namespace, poll, requests
):
    token = tenant_token(kube, namespace, "list", "watch")
    cluster = connect(kube, token=token, namespaces=["default", namespace])
    poll(cluster, "events")
    cluster.sources.update(failures=9, last_success=timezone.now() - timedelta(days=1))
    requests.clear()
    source = poll(cluster, "events")
    assert (source.state, "list" in requests) == ("forbidden", False)
    assert source.due_at - source.last_attempt == timedelta(minutes=1)


def test_a_role_that_cannot_watch_gets_its_events_and_is_told(kube, connect, namespace, poll):
    cluster = connect(kube, token=tenant_token(kube, namespace, "list"), namespaces=[namespace])
    poll(cluster, "events")
    for turn in range(4):
        kube.apply(event(f"e{turn}", namespace))
        assert 'cannot watch resource "events"' in poll(cluster, "events").error
        assert len(counts(cluster)) == turn + 1


def test_a_deletion_adds_no_occurrence(kube, cluster, namespace, poll):
    def stored():
        rows = cluster.events.values_list("count", "last_seen", "observations__total")
        return list(rows), list(HourTotal.objects.values_list("hour", "occurrences"))

    kube.apply(repeated := event("e", namespace, last=at(9), count=4))
    version, before = cursor_of(poll(cluster, "events"))["version"], stored()
    kube.call("DELETE", kube.path_of(repeated))
    assert cursor_of(poll(cluster, "events"))["version"] != version
    assert stored() == before


def test_a_page_of_huge_objects_is_read_in_smaller_ones(
    kube, cluster, namespace, poll, monkeypatch
):
    monkeypatch.setattr(client, "MAX_PAGE_BYTES", 250_000)
    kube.apply(*(event(f"e{n}", namespace, message="word " * 20_000) for n in range(5)))
    assert (poll(cluster, "events").state, len(counts(cluster))) == ("ok", 5)

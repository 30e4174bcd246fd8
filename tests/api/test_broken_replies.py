"""The polling rules when a watch or a page fails, through a proxy before a real API server."""

import pytest

from collectors.api import client
from tests.api.stored import counts, cursor_of
from tests.events.fixtures import at, event
from tests.lab import proxy as faults


@pytest.fixture
def proxied(kube, proxy, connect, namespace, poll):
    """A cluster behind the proxy, with three events written since its first poll."""
    cluster = connect(proxy, namespaces=[namespace])
    poll(cluster, "events")
    kube.apply(*(event(name, namespace) for name in "abc"))
    proxy.seen.clear()
    return cluster


def test_a_namespace_that_fails_starves_no_other(kube, proxy, connect, namespace, poll):
    cluster = connect(proxy, namespaces=["default", namespace])
    kube.apply(event("e", namespace))
    with proxy.showing(faults.refusal(500, "corrupt object"), on="list events", times=1):
        assert poll(cluster, "events").error.endswith("corrupt object")
    assert counts(cluster) == {"e": 1}


@pytest.mark.parametrize("fault", [faults.cut_short, faults.rewritten(faults.first_half)])
def test_only_a_complete_line_moves_the_cursor(kube, proxy, proxied, namespace, poll, fault):
    with proxy.showing(fault, on="watch"):
        source = poll(proxied, "events")
    first = kube.call("GET", kube.path_of(event("a", namespace)))["metadata"]["resourceVersion"]
    assert "cut short" in source.error
    assert (cursor_of(source)["version"], counts(proxied)) == (first, {"a": 1})


def test_a_watch_that_drips_keeps_its_cursor(proxy, proxied, poll, monkeypatch):
    monkeypatch.setattr(client, "SLOW_SECONDS", 1)
    before = cursor_of(proxied.sources.get(name="events"))
    with proxy.showing(faults.drip, on="watch"):
        source = poll(proxied, "events")
    assert (source.state, cursor_of(source)) == ("unreachable", before)


def test_a_watch_that_keeps_failing_gives_way_to_a_list(proxy, proxied, poll):
    with proxy.showing(faults.refusal(500, "no watches here"), on="watch"):
        states = [poll(proxied, "events").state for _ in range(3)]
    assert (states, proxy.seen.count("list events")) == (["error", "error", "ok"], 1)
    assert (len(counts(proxied)), proxied.gaps.count()) == (3, 0)


def test_a_throttled_watch_never_gives_way_to_a_list(proxy, proxied, poll):
    with proxy.showing(faults.refusal(429, "Busy", {"Retry-After": 30}), on="watch"):
        assert {poll(proxied, "events").state for _ in range(4)} == {"error"}
    assert "list events" not in proxy.seen


def test_a_watch_that_ends_at_once_is_not_taken_for_silence(proxy, proxied, poll, monkeypatch):
    monkeypatch.setattr(client, "WATCH_SECONDS", 30)  # "at once", even on a busy machine
    with proxy.showing(faults.answer(200), on="watch"):
        assert poll(proxied, "events").state == "ok"
    assert len(counts(proxied)) == 3


def test_a_continue_token_that_keeps_failing_is_dropped(proxy, proxied, poll):
    proxied.sources.update(cursor={})
    proxy.page_size = 2
    with proxy.showing(faults.refusal(504, "Too large resource version"), on="continue", times=3):
        assert [poll(proxied, "events").state for _ in range(3)] == ["error", "error", "ok"]
    assert (len(counts(proxied)), proxy.seen.count("list events")) == (3, 2)


def test_a_list_that_was_carried_on_is_followed_by_a_watch(kube, proxy, proxied, namespace, poll):
    proxied.sources.update(cursor={})
    proxy.page_size = 2
    with proxy.showing(faults.cut_short, on="continue"):
        poll(proxied, "events")
    kube.apply(event("a", namespace, last=at(9), count=2))
    assert poll(proxied, "events").state == "ok"
    assert (counts(proxied), proxy.seen.count("list events")) == ({"a": 2, "b": 1, "c": 1}, 1)

"""The cluster, or the way to it, fails while a writer keeps changing its objects."""

import pytest

from tests.faults.rig import CRDS, FOLLOWED, SOURCES
from tests.lab import proxy as faults
from tests.lab.processes import wait_for


def test_a_compacted_cursor_and_an_expired_continue_token_lose_nothing(kube, proxy, rig, writer):
    def compact_first(exchange):
        kube.compact()
        statuses.append((reply := exchange.upstream())[0])
        exchange.reply(*reply)

    statuses = []
    with proxy.showing(compact_first, on="continue events", times=1):
        with rig.paused():
            writer.advance()
            kube.compact()
        assert rig.poll() == {"ok"}
    assert statuses == [410]
    assert (rig.lost(writer), rig.gaps()) == (set(), set())


REPLIES = {
    "429": (faults.refusal(429, "Slow down", {"Retry-After": 30}), "error", "HTTP 429: Slow down"),
    "cut short": (faults.cut_short, "unreachable", "cut short"),
    "HTML": (faults.html_page(502), "error", "is a proxy in between?"),
}


@pytest.mark.parametrize(("fault", "state", "words"), REPLIES.values(), ids=REPLIES)
def test_a_bad_reply_is_named_and_loses_only_what_a_gap_shows(
    proxy, rig, writer, fault, state, words
):
    """Operators are listed, so their poll succeeds without its watch, and records a gap."""
    with proxy.showing(fault, on=f"watch ({'|'.join(SOURCES)})"):
        writer.advance()
        assert rig.poll(FOLLOWED) == {state}
        assert [words in error for error in rig.errors()] == [True] * len(FOLLOWED)
    assert (rig.lost(writer), rig.gaps()) == ({"clusteroperators"}, {"clusteroperators"})


def test_a_reply_that_drips_for_ever_is_cut_off_and_loses_nothing(proxy, rig, writer):
    with proxy.showing(faults.drip, on=f"head ({'|'.join(FOLLOWED)})"):
        assert rig.poll(FOLLOWED) == {"unreachable"}
        assert ["no complete answer" in error for error in rig.errors()] == [True] * len(FOLLOWED)
    assert (rig.lost(writer), rig.gaps()) == (set(), set())


def test_a_revoked_token_is_named_and_its_successor_loses_nothing(kube, proxy, rig, writer):
    kube.call("DELETE", "/api/v1/namespaces/watchkeeper/serviceaccounts/watchkeeper")
    # The server remembers a good token for ten seconds.
    wait_for(lambda: kube.request("GET", "/api", token=kube.reader_token).status == 401)
    assert rig.poll() == {"unauthorized"}
    kube.grant_role()
    kube.kubeconfig(url=proxy.url)
    assert (rig.lost(writer), rig.gaps()) == (set(), set())


def test_a_restart_of_the_api_server_loses_only_what_a_gap_shows(kube, rig, writer):
    """It forgets the past versions of all but events, and a policy's history holds ten entries."""
    assert rig.poll() == {"ok"}
    with rig.paused():
        writer.advance()
        kube.apiserver.stop()
    assert rig.poll() == {"unreachable"}
    kube.apiserver.start()
    kube.wait_until_ready()
    writer.advance()
    assert rig.lost(writer) == rig.gaps() == set(SOURCES) - {"events"}
    rig.assert_shown("/clusters/lab/", "Latest gaps in collection")


def test_a_restored_etcd_is_a_gap_even_once_it_has_passed_the_cursor(kube, rig, writer, tmp_path):
    steps_at_backup = len(writer.history)
    kube.back_up(tmp_path / "etcd")
    writer.advance(24)
    assert rig.poll() == {"ok"}
    with rig.paused():
        writer.advance(8)
        kube.apiserver.stop()
    assert rig.poll() == {"unreachable"}
    with rig.paused():
        undone = len(writer.history) - steps_at_backup
        kube.restore(tmp_path / "etcd")
        writer.advance(undone)  # The cursor is at least 8 steps short of that.
    assert rig.lost(writer) == set(SOURCES)
    rig.assert_shown("/clusters/lab/", "etcd was restored")


def test_a_cluster_rebuilt_at_the_same_address_is_a_gap(kube, proxy, rig, writer):
    assert rig.poll() == {"ok"}
    with rig.paused():
        writer.advance(4)
        writer.stop()
        kube.restore(None)
        kube.grant_role()
        kube.kubeconfig(url=proxy.url)
        kube.apply(*CRDS)
        kube.namespace(writer.namespace)
    with writer:
        writer.advance()
        assert rig.lost(writer) == set(SOURCES)
    rig.assert_shown("/clusters/lab/", "The cluster was rebuilt")

"""Two real API servers share one etcd and one address. The second emulates an older release."""

import pytest
from django.db.models import Sum

from collectors.removals.models import Process, Traffic
from tests.api.stored import counts
from tests.events.fixtures import at, event
from tests.lab.balancer import Balancer, replica_of


@pytest.fixture
def replica(kube, tmp_path):
    with replica_of(kube, tmp_path, ["--emulated-version=1.33"]) as replica:
        yield replica


@pytest.fixture
def balancer(kube, replica):
    with Balancer(kube, replica) as balancer:
        yield balancer


def test_each_change_is_stored_once_whichever_server_answers(
    kube, replica, balancer, connect, namespace, poll
):
    cluster = connect(balancer)
    poll(cluster, "events")
    for turn, server in enumerate([kube, replica, replica, kube], start=1):
        server.apply(event("repeated", namespace, last=at(turn), count=turn))
        server.apply(brief := event(f"brief-{turn}", namespace))
        server.call("DELETE", server.path_of(brief))  # Only a watch can show this one.
        poll(cluster, "metrics")  # This moves the next requests to the other server.
        assert poll(cluster, "events").state == "ok"
    assert set(balancer.used) == {kube.port, replica.port}

    while balancer.used[-1] != replica.port:
        poll(cluster, "metrics")
    replica.apiserver.stop()
    kube.apply(event("repeated", namespace, last=at(5), count=5))
    assert poll(cluster, "events").state == "ok"
    assert counts(cluster) == {"repeated": 5, **{f"brief-{turn}": 1 for turn in range(1, 5)}}
    assert not cluster.gaps.exists()


def test_each_server_is_scraped_and_tells_its_own_version(replica, balancer, connect, poll):
    def requests_after(calls):
        for _ in range(calls):
            replica.request("DELETE", "/api/v1/namespaces/default/endpoints/absent")
        assert [poll(cluster, "metrics").state for _ in range(2)] == ["ok", "ok"]
        traffic = Traffic.objects.filter(cluster=cluster, api="endpoints.v1", verb="delete")
        return traffic.aggregate(total=Sum("requests"))["total"]

    cluster = connect(balancer)
    assert [requests_after(calls) for calls in (3, 0, 2)] == [3, 3, 5]
    assert Process.objects.filter(cluster=cluster).count() == 2

    emulating = poll(connect(replica, "emulating"), "version").cluster
    assert (emulating.kubernetes_version, str(emulating.minor)) == ("v1.34.3", "1.34")
    assert str(emulating.api_minor) == "1.33"

"""A hub's clusters, from its credentials alone, on a real server with ACM's CRDs."""

from datetime import timedelta

import time_machine
from django.contrib.auth.models import Group
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from collectors.api import client
from collectors.api.errors import Unreachable
from collectors.clusters.models import Cluster
from collectors.findings.assessing import assess_due
from collectors.hubs.configuring import DiscoverySettings, configure
from collectors.subjects.summary import Tone
from dashboard.fleet.rows import rows_of
from tests.events.fixtures import event, store
from tests.hubs.objects import managed_cluster
from tests.lab.processes import free_port
from tests.policies.objects import BAD, GOOD, policy
from tests.policies.test_polling import install

MANAGED = "/apis/cluster.open-cluster-management.io/v1/managedclusters"


def cells(name):
    """Return the cluster's row of the fleet page, after the worker's next round."""
    assess_due(Cluster.objects.all())
    (row,) = rows_of([Cluster.objects.get(name=name).pk])
    return {"Collection": row.collection, **dict(row.cells)}


def test_the_hub_tells_what_it_knows_and_the_rest_is_never_green(
    kube, hub, poll, clusters, findings, admin_client
):
    def poll_hub():
        names = "version", "hubclusters", "managedclusters", "policies"
        return {poll(hub, name).state for name in names}

    install(kube, "policies")
    kube.apply(
        managed_cluster("local-cluster"),
        managed_cluster("east", env="prod"),
        managed_cluster("west", "Unknown", openshift=""),
        managed_cluster("joining", available=""),
    )
    history = [(timezone.now() - timedelta(hours=1), GOOD)]
    kube.apply(*(policy(history, on=kube.namespace(name)) for name in ("east", "west")))
    assert poll_hub() == {"ok"}

    assert {name: (it["hub"], it["available"]) for name, it in clusters().items()} == {
        "hub": (None, True),
        "east": ("hub", True),
        "west": ("hub", None),
        "joining": ("hub", None),
    }
    (east,) = clusters(hub="hub", label="env=prod").values()
    assert (east["openshift_version"], east["connected"], east["sources"]) == ("4.16.32", False, [])
    assert clusters()["west"]["kubernetes_version"] == "v1.29.10+67d3387"
    row = cells("east")
    assert row.pop("Policies").text == "Compliant"
    assert {(it.tone, it.text) for it in row.values()} == {(Tone.UNKNOWN, "Not connected")}
    assert cells("west")["Policies"].text == "1 template unknown"
    assert findings() == [("west", "unavailable")]
    assert ("east", "support") in findings("upgrades")
    for route in "readiness", "preflight":
        items = admin_client.get(f"/api/v1/{route}", {"cluster": "east"}).json()["items"]
        assert [item["verdict"] for item in items] == ["unknown"]
    for page in "/clusters/east/", "/upgrades/clusters/east/", "/removals/clusters/east/":
        assert "Not connected" in admin_client.get(page).text

    kube.apply(policy([*history, (timezone.now(), BAD)], on="east"), managed_cluster("west"))
    poll_hub()
    assert cells("east")["Policies"].text == "1 template not compliant"
    assert (cells("west")["Policies"].text, findings()) == ("Compliant", [])
    assert findings("policies") == [("hub", "noncompliant")]

    with CaptureQueriesContext(connection) as queries:
        poll(hub, "hubclusters")
    written = [it["sql"] for it in queries if it["sql"].startswith(("INSERT", "UPDATE"))]
    assert [sql for sql in written if "clusters_cluster" in sql[:30] or "hubs_" in sql[:30]] == []

    with time_machine.travel(timedelta(hours=1)):  # No worker has polled since.
        assert (cells("west")["Policies"].text, clusters()["west"]["available"]) == (
            "Unknown",
            None,
        )

    Cluster.objects.filter(name="hub").update(url=f"https://127.0.0.1:{free_port()}")
    assert poll_hub() == {"unreachable"}
    assert findings() == [("hub", "unreachable")]
    assert cells("west")["Policies"].detail == "Its hub: OCM policies: Unreachable"
    assert cells("east")["Policies"].text == "1 template not compliant"
    assert {(it["available"], it["paused"]) for it in clusters().values()} == {(None, False)}


def test_clusters_join_are_relabelled_leave_and_return(kube, hub, poll, clusters, monkeypatch):
    def paused():
        assert poll(hub, "hubclusters").state == "ok"
        return [name for name, item in clusters().items() if item["paused"]]

    hub.groups.add(sre := Group.objects.create(name="sre"))
    configure(hub, DiscoverySettings("env=prod"))
    kube.apply(*(managed_cluster(name, env="prod", zone="a") for name in ("a", "b", "c")))
    kube.apply(managed_cluster("test", env="test"))
    assert (paused(), list(clusters(hub="hub"))) == ([], ["a", "b", "c"])
    a, b, _ = Cluster.objects.filter(hub=hub)
    assert list(a.groups.all()) == [sre]
    store(b, event())

    Cluster.objects.filter(name="a").update(labels={**a.labels, "owner": "me"})
    Cluster.objects.filter(name="c").update(paused=True)
    kube.call("PATCH", f"{MANAGED}/a", {"metadata": {"labels": {"zone": None, "tier": "1"}}})
    kube.call("PATCH", f"{MANAGED}/b", {"metadata": {"labels": {"env": "test"}}})
    kube.call("DELETE", f"{MANAGED}/c")
    assert paused() == ["b", "c"]
    assert clusters()["a"]["labels"] == {"env": "prod", "tier": "1", "owner": "me"}
    assert (cells("b")["Collection"].text, b.events.count()) == ("Left its hub", 1)

    kube.apply(*(managed_cluster(name, env="prod") for name in "bc"))
    assert paused() == ["c"]  # An admin had paused it.

    def first_page_only(self, *arguments, **query):
        if query.get("continue"):
            raise Unreachable("The reply was cut short.")
        return page(self, *arguments, **{**query, "limit": 1})

    with monkeypatch.context() as patch:
        page = client.Client.page
        patch.setattr(client.Client, "page", first_page_only)
        assert poll(hub, "hubclusters").state == "unreachable"
    assert not clusters()["b"]["paused"]

    hub.retire()
    assert [item["paused"] for item in clusters().values()] == [True] * 3
    hub.pk, hub._state.adding = None, True
    hub.save()
    configure(hub, DiscoverySettings("env=prod"))
    assert (paused(), list(clusters(hub="hub"))) == (["c"], ["a", "b", "c"])
    assert not a.groups.exists()


def test_a_cluster_that_is_registered_by_hand_is_not_doubled(kube, hub, poll, clusters):
    Cluster.objects.create(name="by-id", openshift_id="id-1", labels={"own": "label"})
    Cluster.objects.create(name="by-url", url="https://127.0.0.1:443")
    Cluster.objects.create(name="linked", hub=hub)
    Cluster.objects.create(name="Prod", kube_system_uid="another")
    late = Cluster.objects.create(name="late")
    kube.apply(
        managed_cluster("one", claims={"id.openshift.io": "id-1"}, env="prod"),
        managed_cluster("two", url="https://127.0.0.1/"),
        managed_cluster("linked", "False"),
        managed_cluster("prod"),
        managed_cluster("late", claims={"id.k8s.io": "uid-2"}),
        managed_cluster("dotted.name"),
    )
    poll(hub, "hubclusters")
    assert "hub-late" in clusters()
    Cluster.objects.filter(pk=late.pk).update(kube_system_uid="uid-2")  # This is its first poll.
    poll(hub, "hubclusters")
    assert {
        name: (it["connected"], it["available"]) for name, it in clusters(hub="hub").items()
    } == {
        "by-id": (True, True),
        "by-url": (True, True),
        "linked": (True, False),
        "late": (True, True),
        "hub-prod": (False, True),
        "dotted-name": (False, True),
    }
    assert (clusters()["by-id"]["labels"], clusters()["Prod"]["hub"]) == ({"own": "label"}, None)

    kube.call("DELETE", f"{MANAGED}/one")
    poll(hub, "hubclusters")
    assert (clusters()["by-id"]["paused"], clusters()["by-id"]["available"]) == (False, None)

    hub.retire()
    assert {it["available"] for it in clusters().values()} == {None}


def test_neither_the_hub_nor_a_cluster_from_another_hub_is_doubled(kube, hub, poll, clusters):
    def links():
        poll(hub, "hubclusters")
        return {name: (it["hub"], it["available"]) for name, it in clusters().items()}

    configure(old := Cluster.objects.create(name="old"), DiscoverySettings())
    Cluster.objects.create(name="moving", openshift_id="id-1", hub=old, available=False)
    claims = {"id.openshift.io": "id-1"}
    kube.apply(managed_cluster("cluster1", url=kube.url), managed_cluster("one", "", claims=claims))
    assert links() == {"hub": (None, True), "old": (None, None), "moving": ("old", False)}
    kube.apply(managed_cluster("one", claims=claims))
    assert links()["moving"] == ("hub", True)

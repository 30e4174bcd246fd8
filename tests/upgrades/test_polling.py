"""The checklist's sources are polled from a real API server."""

from io import StringIO

import pytest
import yaml
from django.core.management import call_command
from django.utils import timezone

from collectors.objects.models import StoredObject
from collectors.objects.store import store_from_file
from collectors.upgrades.kinds import VALIDATING
from tests.lab.crds import loose_crd
from tests.lab.kubernetes import ROLE
from tests.lab.processes import wait_for
from tests.upgrades import objects as o

pytestmark = pytest.mark.django_db(transaction=True)

NEWER_THAN_THE_FIRST_ROLE = {"apiservices", "services", "endpointslices", "daemonsets"}


def poll_all():
    call_command("poll", stdout=(out := StringIO()))
    return out.getvalue()


def results(item, *left_out):
    found = {name: it["result"] for name, it in item["checks"].items() if name not in left_out}
    return {name: it for name, it in found.items() if it not in ("pass", "not_applicable")}


def test_trouble_is_found_and_check_again_sees_it_mended(kube, connect, checklist, admin_client):
    kube.namespace("mesh")
    # Its Service doesn't exist, so the server has no address to call.
    kube.apply(o.node("old", "1.31.1"), o.node("sick", "1.34.1", ready=False), hook := o.webhook())
    cluster = connect(kube)
    poll_all()
    item = checklist(cluster)
    assert results(item, "support", "removed-apis") == {
        "version-skew": "block",
        "nodes": "warn",
        "webhooks": "block",
    }
    assert "mesh/guard doesn't exist" in item["checks"]["webhooks"]["findings"][0]["message"]
    assert 'preflight{cluster="lab",verdict="blocked"} 1.0' in admin_client.get("/metrics").text

    for path in (kube.path_of(hook), "/api/v1/nodes/old", "/api/v1/nodes/sick"):
        kube.call("DELETE", path)
    page = admin_client.post("/upgrades/clusters/lab/check/?target=1.36", follow=True)
    assert (page.context["busy"], page.context["params"].target) == (True, "1.36")
    due = set(cluster.sources.filter(due_at__lte=timezone.now()).values_list("name", flat=True))
    assert due >= {"nodes", "webhooks", "crds", "olm"}
    assert "events" not in due
    poll_all()
    assert results(checklist(cluster), "support", "removed-apis") == {}
    assert not cluster.findings.filter(until=None, check_name__in=["nodes", "webhooks"]).exists()


def test_an_older_role_makes_only_its_own_answers_unknown(kube, connect, checklist):
    role = next(it for it in yaml.safe_load_all(ROLE.read_text()) if it["kind"] == "ClusterRole")
    role["rules"] = [
        rule
        for rule in role["rules"]
        if NEWER_THAN_THE_FIRST_ROLE.isdisjoint(rule.get("resources", []))
    ]
    kube.apply(role)
    denied = "/apis/apiregistration.k8s.io/v1/apiservices"
    wait_for(lambda: kube.request("GET", denied, token=kube.reader_token).status == 403)
    cluster = connect(kube)
    assert "lab apiservices: forbidden" in poll_all()  # This would raise if it exited with 1.
    item = checklist(cluster)
    assert results(item, "support", "removed-apis") == {"api-services": "unknown"}
    assert 'list resource "apiservices"' in item["checks"]["api-services"]["reason"]
    assert "kube-proxy" in {task["title"] for task in item["by_hand"]}


@pytest.mark.postgresql
def test_only_the_services_behind_webhooks_are_read(kube, connect, poll, checklist):
    def result():
        poll(cluster, "crds")
        return [it["result"] for it in checklist(cluster)["checks"]["webhooks"]["findings"]]

    kube.namespace("mesh")
    kube.apply(o.service(), o.service("other"), o.endpoints("other"), o.endpoints(ready=False))
    cluster = connect(kube)
    # The webhook is only in the database, as the server would call a Service that exists.
    store_from_file(VALIDATING, cluster, [o.webhook()], timezone.now())
    assert result() == ["block"]
    kube.apply(o.endpoints(ready=True))
    assert result() == []
    assert set(StoredObject.objects.values_list("name", flat=True)) == {"guard", "guard-abcde"}


def test_openshifts_kinds_are_read_with_the_role_and_copies_are_left_out(kube, connect, checklist):
    copy = o.csv("4.21", place="default/backup.v1", labels={"olm.copiedFrom": "backup"})
    objects = [o.cluster_version("4.21.1"), o.operator(Degraded=True), o.pool(holding="Degraded")]
    objects += [o.feature_gate(featureSet="DevPreviewNoUpgrade"), o.network(), o.csv("4.21")]
    kube.namespace("backup")
    for item in objects:
        scope = "Namespaced" if "namespace" in item["metadata"] else "Cluster"
        crd = loose_crd(item["apiVersion"], item["kind"], scope)
        crd["spec"]["versions"][0]["subresources"] = {"status": {}}
        kube.apply(crd)
    kube.apply(*objects, copy)
    cluster = connect(kube)
    assert "forbidden" not in poll_all()
    assert results(checklist(cluster), "support", "removed-apis") == {
        "cluster-version": "warn",
        **dict.fromkeys(["cluster-operators", "pools", "olm-operators", "feature-set"], "block"),
    }
    assert StoredObject.objects.filter(kind="ClusterServiceVersion").get().namespace == "backup"

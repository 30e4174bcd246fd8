"""The main job: a real control plane, `serve` polling on its own, and a person with a browser."""

from datetime import datetime, timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from tests.events.fixtures import event
from tests.lab.browser import signed_in
from tests.lab.processes import wait_for
from tests.lab.product import PASSWORD, Product
from tests.lab.writer import POLICY_CRD
from tests.policies.objects import BAD, GOOD, policy
from tests.removals.made import request_count, slot

REQUEST_COUNT_CRD = {
    **POLICY_CRD,
    "metadata": {"name": "apirequestcounts.apiserver.openshift.io"},
    "spec": {
        **POLICY_CRD["spec"],
        "group": "apiserver.openshift.io",
        "names": {"kind": "APIRequestCount", "plural": "apirequestcounts"},
        "scope": "Cluster",
    },
}
NODE = {
    "apiVersion": "v1",
    "kind": "Node",
    "metadata": {"name": "node-1"},
    "status": {"allocatable": {"cpu": "2", "memory": "2Gi", "pods": "2"}},
}
DEPLOYMENT = {
    "apiVersion": "apps/v1",
    "kind": "Deployment",
    "metadata": {"name": "web", "namespace": "default"},
    "spec": {
        "replicas": 3,
        "selector": {"matchLabels": {"app": "web"}},
        "template": {
            "metadata": {"labels": {"app": "web"}},
            "spec": {
                "containers": [{"name": "web", "image": "web"}],
                "tolerations": [{"operator": "Exists"}],
            },
        },
    },
}


def prepare(kube):
    now = timezone.now()
    kube.start_controllers()
    kube.namespace("east")
    kube.apply(NODE, POLICY_CRD, REQUEST_COUNT_CRD, event("old", first=now - timedelta(minutes=30)))
    calls = {1: slot({"system:serviceaccount:shop:reporter": 12})}
    history = [(now - timedelta(minutes=2), GOOD), (now - timedelta(minutes=1), BAD)]
    for item in (
        request_count("widgets.v1beta1.example.k8s.io", calls, now, "1.35"),
        policy(history),
    ):
        kube.call("POST", kube.path_of(item).rpartition("/")[0], item)


@pytest.mark.postgresql
def test_a_new_cluster_fills_all_three_tables(kube, tmp_path, database_url):
    prepare(kube)
    product = Product(tmp_path, DATABASE_URL=database_url)
    with product.serving(), signed_in(product.url, PASSWORD) as page:
        page.get_by_role("link", name="Add a cluster").click()
        page.locator("#id_name").fill("lab")
        page.get_by_label("API server URL").fill(kube.url)
        page.get_by_label("Token:").fill(kube.reader_token)
        page.get_by_label("CA certificate").fill(kube.ca_file.read_text())
        page.get_by_label("Poll interval").fill("5")
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.locator("#sources")).to_contain_text("Events")
        expect(page.locator("#sources")).not_to_contain_text("Not polled yet")
        expect(page.locator("#sources .bad")).to_have_count(0)

        page.goto("/policies/")
        expect(page.locator("tr", has_text="ops.settings").first).to_contain_text("NonCompliant")
        page.goto("/")
        page.get_by_role("link", name="Blocked for").click()
        expect(page.locator("main")).to_contain_text("widgets.v1beta1.example.k8s.io")
        expect(page.locator("main")).to_contain_text("reporter")

        page.goto("/events/")
        kube.apply(DEPLOYMENT)
        rows = page.locator("#rows tbody")
        for reason in ("ScalingReplicaSet", "Successfully assigned", "FailedScheduling"):
            expect(page.locator("#rows")).to_contain_text(reason)
        expect(rows.last).to_contain_text("BackOff")
        page.get_by_role("link", name="Last seen").click()
        expect(rows.first).to_contain_text("BackOff")

        listed = kube.call("GET", "/api/v1/events?fieldSelector=reason=Scheduled")["items"]
        assert [item["lastTimestamp"] for item in listed] == [None, None]
        wait_for(lambda: len(product.items("events", reason="Scheduled")) == 2)
        assert {
            item["name"]: datetime.fromisoformat(item["last_seen"])
            for item in product.items("events", reason="Scheduled")
        } == {
            item["metadata"]["name"]: datetime.fromisoformat(item["eventTime"]) for item in listed
        }


def test_poll_exits_1_only_when_a_source_fails(kube, tmp_path):
    product = Product(tmp_path)
    product.run("connect", "--kubeconfig", kube.kubeconfig())
    assert "lab kubeletconfigs: not_installed" in product.run("poll").stdout
    product.run("connect", "--kubeconfig", kube.kubeconfig("wrong", "revoked"))
    assert (
        "revoked events: unauthorized" in product.run("poll", "--cluster", "revoked", code=1).stdout
    )

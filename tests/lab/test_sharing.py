"""A shared API server shows a test nothing of the test before it."""

from tests.events.fixtures import event
from tests.lab.writer import POLICY_CRD, Writer

ROLE = "/apis/rbac.authorization.k8s.io/v1/clusterroles/watchkeeper"
LISTS = ("/api/v1/events", "/api/v1/nodes", "/api/v1/namespaces", "/api/v1/serviceaccounts")
POLICIES = f"/apis/{POLICY_CRD['spec']['group']}/v1/policies"


def contents(kube):
    names = [[it["metadata"]["name"] for it in kube.call("GET", path)["items"]] for path in LISTS]
    return names, kube.call("GET", ROLE)["rules"], kube.request("GET", POLICIES).status


def test_what_was_created_changed_or_deleted_is_put_back(shared_server):
    with shared_server.borrowed() as first:
        before = contents(first)
        first.apply(POLICY_CRD, {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n"}})
        first.apply(event("left-behind"))
        Writer(first, "shop").step()
        first.call("PATCH", ROLE, {"rules": []})
        first.call("DELETE", "/api/v1/namespaces/watchkeeper/serviceaccounts/watchkeeper")
    with shared_server.borrowed() as second:
        assert (second, contents(second)) == (first, before)
        second.apply(POLICY_CRD)
        assert second.call("GET", POLICIES, token=second.reader_token)["items"] == []


def test_a_server_whose_metrics_remember_a_deprecated_call_is_replaced(shared_server):
    def remembers(kube):
        return b'resource="policies"' in kube.request("GET", "/metrics").data

    (version,) = POLICY_CRD["spec"]["versions"]
    spec = {**POLICY_CRD["spec"], "versions": [{**version, "deprecated": True}]}
    with shared_server.borrowed() as first:
        first.apply({**POLICY_CRD, "spec": spec})
        assert remembers(first)
    with shared_server.borrowed() as second:
        assert not remembers(second)

"""A server that keeps no history is listed at every poll.

Kyverno's reports-server needs an APIService, so a proxy gives a real server's lists its manner.
"""

import json
import re

import pytest

from tests.lab.crds import loose_crd
from tests.policies.objects import report

REPORT_CRD = loose_crd("wgpolicyk8s.io/v1alpha2", "PolicyReport")


def without_history(list_version, item_version):
    def fault(exchange):
        exchange.path = re.sub(r"limit=\d+", "", exchange.path)
        status, body = exchange.upstream()
        page = json.loads(body)
        page["metadata"] = {"resourceVersion": list_version}
        for item in page["items"]:
            item["metadata"]["resourceVersion"] = item_version
        exchange.reply(status, json.dumps(page).encode())

    return fault


@pytest.mark.parametrize("versions", [("1", "1"), ("5", "7")], ids=str)
def test_changes_and_deletions_are_seen_and_nothing_looks_restored(
    kube, proxy, connect, namespace, poll, admin_client, versions
):
    def states():
        with proxy.showing(without_history(*versions), on="policyreports"):
            assert poll(cluster, "policyreports").state == "ok"
        items = admin_client.get("/api/v1/policies").json()["items"]
        return sorted(item["state"] for item in items)

    kube.apply(REPORT_CRD, report({"probes": "pass"}), other := report({"limits": "pass"}, "db"))
    cluster = connect(proxy)
    poll(cluster, "policyreports")  # The cursor is from before the reports moved out of etcd.
    proxy.seen.clear()
    assert states() == ["Compliant", "Compliant"]
    kube.apply(report({"probes": "fail"}))
    kube.call("DELETE", kube.path_of(other))
    assert states() == ["NonCompliant", "Unknown"]
    assert [name for name in proxy.seen if "policyreports" in name] == ["head policyreports"] * 2
    assert not cluster.gaps.filter(reason__contains="restored").exists()

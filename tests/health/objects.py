"""Objects whose conditions have times."""

from datetime import UTC, datetime, timedelta

from collectors.health.nodes import CURRENT_CONFIG, DESIRED_CONFIG
from tests.upgrades import objects as o

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)


def at(minutes):
    return NOON + timedelta(minutes=minutes)


def stamp(time):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ")


def conditions(since, **statuses):
    return [
        {"type": name, "status": str(status), "lastTransitionTime": stamp(since)}
        for name, status in statuses.items()
    ]


def operator(name="dns", since=NOON, version="4.20.8", **statuses):
    status = {
        "conditions": conditions(since, **statuses or {"Available": True}),
        "versions": [{"name": "operator", "version": version}],
    }
    return o.thing("config.openshift.io/v1", "ClusterOperator", name, spec={}, status=status)


def node(name="worker-0", since=NOON, boot="a", configs=(), cordoned=False, **statuses):
    item = o.node(name, labels={"node-role.kubernetes.io/worker": ""}, unschedulable=cordoned)
    item["metadata"]["annotations"] = dict(
        zip([CURRENT_CONFIG, DESIRED_CONFIG], configs, strict=False)
    )
    item["status"]["conditions"] = conditions(since, **{"Ready": True} | statuses)
    item["status"]["nodeInfo"]["bootID"] = boot
    return item


def pool(since=NOON, updated=4, **statuses):
    item = o.pool(updated=updated)
    item["status"]["conditions"] = conditions(since, **statuses or {"Updated": True})
    return item


def cluster_version(updating_since=None, ended=None):
    item = o.cluster_version("4.20.8")
    installed = {"startedTime": stamp(at(-9000)), "completionTime": stamp(at(-8960))}
    item["status"]["history"] = [{"state": "Completed", "version": "4.20.8", **installed}]
    if updating_since:
        times = {"startedTime": stamp(updating_since), "completionTime": ended and stamp(ended)}
        state = "Completed" if ended else "Partial"
        item["status"]["history"].insert(0, {"state": state, "version": "4.21.3", **times})
    return item


def pod(name="web-7d9c5b6f4-x2x9z", ended=NOON, code=137, reason="OOMKilled", node="worker-0"):
    ending = {"exitCode": code, "reason": reason, "finishedAt": stamp(ended), "message": "hunter2"}
    status = {"name": "app", "lastState": {"terminated": ending}, "restartCount": 1}
    container = {"name": "app", "image": "app", "env": [{"name": "KEY", "value": "hunter2"}]}
    return o.thing(
        *("v1", "Pod", f"shop/{name}"),
        spec={"nodeName": node, "containers": [container]},
        status={"containerStatuses": [status | {"image": "app", "imageID": "", "ready": True}]},
    )

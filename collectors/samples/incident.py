"""One incident can be traced on the sample fleet: a KubeletConfig takes a router's node down.

The generators share these times, each of which is in minutes before the capture.
"""

from datetime import datetime, timedelta

from collectors.formats.decoding import Object
from collectors.samples.fleet import stamp

POOL, NODE, OPERATOR = "infra", "infra-0", "ingress"
CONFIG_MADE, POOL_UPDATING, CORDONED, NOT_READY, DEGRADED = 28, 27.5, 27, 23, 17
OPERATOR_MESSAGE = "1/2 of the router replicas are available"


def conditions(since: datetime, message: str = "", /, **statuses: object) -> list[Object]:
    said = {"message": message} if message else {}
    return [
        {"type": name, "status": str(status), "lastTransitionTime": stamp(since), **said}
        for name, status in statuses.items()
    ]


def long_before(now: datetime) -> datetime:
    return now - timedelta(days=20)


def take_down(node: Object, now: datetime) -> None:
    """The node was drained, took the new config, and its kubelet never started again."""
    key = "machineconfiguration.openshift.io/{}Config"
    configs = {"current": "rendered-infra-6f1c", "desired": "rendered-infra-b83e"}
    node["metadata"]["annotations"] = {key.format(name): it for name, it in configs.items()}
    cordoned_at = stamp(now - timedelta(minutes=CORDONED))
    taint = {"key": "node.kubernetes.io/unschedulable", "timeAdded": cordoned_at}
    node["spec"] = {"unschedulable": True, "taints": [taint | {"effect": "NoSchedule"}]}
    node["status"]["conditions"] = stopped(now - timedelta(minutes=NOT_READY))


def stopped(since: datetime) -> list[Object]:
    return conditions(since, "Kubelet stopped posting node status.", Ready="Unknown")

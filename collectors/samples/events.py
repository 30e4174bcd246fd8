"""This generates a day of rollouts' events, and a release that went wrong on one cluster."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random

from collectors.formats.decoding import Object
from collectors.samples import incident
from collectors.samples.fleet import PROD_EAST, STAGING, Sample, stamp

APPS = ("shop/catalog", "shop/cart", "shop/search", "payments/ledger", "monitoring/exporter")
SCHEDULER = "default-scheduler"


def files_for(sample: Sample, now: datetime) -> dict[str, list[Object]]:
    day = _Day(Random(sample.name), now)
    events: list[Object] = []
    for _ in range(40):
        events += day.rollout(day.chance.choice(APPS), day.chance.uniform(5, 1430))
    if sample is PROD_EAST:
        events += day.rollout("shop/checkout", 50, pods=6, fault="crash")
        events += day.lost_router()
    if sample is STAGING:
        events += day.rollout("payments/gateway", 190, fault="no room")
    return {"events.jsonl": events}


@dataclass
class _Day:
    """This generates the events of one day. Each time is in minutes before the capture."""

    chance: Random
    now: datetime

    def rollout(self, app: str, began: float, pods: int = 3, fault: str = "") -> Iterator[Object]:
        namespace, name = app.split("/")
        replicas = f"{name}-{self.suffix(9)}"
        image = f"registry.example.com/{app}:1.{self.chance.randint(2, 40)}.0"
        scaled = f"Scaled up replica set {replicas} to {pods}"
        yield self.event(f"Deployment/{app}", "ScalingReplicaSet", scaled, began)
        for number in range(pods):
            pod, at = f"{replicas}-{self.suffix(5)}", began - 0.1 * (number + 1)
            owner = f"ReplicaSet/{namespace}/{replicas}"
            yield self.event(owner, "SuccessfulCreate", f"Created pod: {pod}", at)
            yield from self.pod(f"{namespace}/{pod}", name, image, at - 0.02, fault)

    def pod(self, pod: str, name: str, image: str, at: float, fault: str) -> Iterator[Object]:
        about, node = f"Pod/{pod}", f"worker-{self.chance.randint(0, 2)}"
        if fault == "no room":
            full = "0/3 nodes are available: 3 Insufficient memory."
            yield _new_style(self.event(about, "FailedScheduling", full, at, warnings=38))
            return
        assigned = f"Successfully assigned {pod} to {node}"
        yield _new_style(self.event(about, "Scheduled", assigned, at))
        pulled = f'Successfully pulled image "{image}" in {self.chance.uniform(1, 9):.3f}s'
        yield self.event(about, "Pulled", pulled, at - 0.2, node)
        yield self.event(about, "Started", f"Started container {name}", at - 0.25, node)
        address = f"10.128.{self.chance.randint(0, 9)}.{self.chance.randint(2, 250)}:8080"
        probe = f"Readiness probe failed: dial tcp {address}: connect: connection refused"
        if fault == "crash":
            restart = f"Back-off restarting failed container {name}"
            yield self.event(about, "Unhealthy", probe, at - 0.5, node, self.chance.randint(20, 40))
            yield self.event(about, "BackOff", restart, at - 2, node, self.chance.randint(150, 220))
        elif at > 90 and self.chance.random() < 0.06:
            yield self.event(about, "Unhealthy", probe, at - 0.5, node, warnings=1)

    def lost_router(self) -> Iterator[Object]:
        """Yield the events of the incident, which follow from its node's drain and reboot."""
        router = f"Pod/openshift-ingress/router-default-7d9f8c6b5-{self.suffix(5)}"
        full = "0/11 nodes are available: 1 node(s) were unschedulable, 1 had no free ports."
        at = incident.CORDONED - 0.5
        yield _new_style(self.event(router, "FailedScheduling", full, at, warnings=26))
        for pod in ("openshift-dns/dns-default", "openshift-monitoring/node-exporter"):
            about, at = f"Pod/{pod}-{self.suffix(5)}", incident.NOT_READY - 0.1
            yield self.event(about, "NodeNotReady", "Node is not ready", at, incident.NODE, 1)
        about = "Deployment/openshift-ingress-operator/ingress-operator"
        message = (
            f"Status for clusteroperator/{incident.OPERATOR} changed: Degraded changed from "
            f'False to True ("{incident.OPERATOR_MESSAGE}")'
        )
        yield self.event(about, "OperatorStatusChanged", message, incident.DEGRADED)

    def event(
        self, about: str, reason: str, message: str, at: float, node: str = "", warnings: int = 0
    ) -> Object:
        """A warning that repeats is still going on."""
        kind, namespace, name = about.split("/")
        first = self.now - timedelta(minutes=at)
        last = self.now - timedelta(seconds=self.chance.randint(5, 90)) if warnings > 1 else first
        component = "kubelet" if node else f"{kind.lower()}-controller"
        return {
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {
                "namespace": namespace,
                "name": f"{name}.{int(first.timestamp() * 1e9):x}",
            },
            "involvedObject": {"kind": kind, "namespace": namespace, "name": name},
            "type": "Warning" if warnings else "Normal",
            "reason": reason,
            "message": message,
            "source": {"component": component, "host": node},
            "firstTimestamp": stamp(first),
            "lastTimestamp": stamp(last),
            "count": warnings or 1,
        }

    def suffix(self, length: int) -> str:
        return "".join(self.chance.choices("bcdfghjklmnpqrstvwxz2456789", k=length))


def _new_style(event: Object) -> Object:
    """Return the event as the scheduler reports it, with no `lastTimestamp`."""
    first, last, count = (event.pop(key) for key in ("firstTimestamp", "lastTimestamp", "count"))
    series = {"count": count, "lastObservedTime": last} if count > 1 else None
    reporter = {"source": {}, "reportingComponent": SCHEDULER}
    return event | reporter | {"eventTime": first, "lastTimestamp": None, "series": series}

"""This module generates the benchmarks' events, from a seed, modelled on a real cluster's."""

import random
import uuid
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice

from collectors.formats.decoding import Object

_TEAMS = [
    *("shop", "payments", "search", "media", "billing", "identity"),
    *("ledger", "fraud", "mail", "maps", "chat", "ads"),
]
_APPS = [
    *("api", "web", "worker", "cache", "gateway", "indexer"),
    *("scheduler", "exporter", "proxy", "sync", "queue", "store"),
]
_LETTERS = "bcdfghjklmnpqrstvwxz2456789"

# Each row is an event in a pod's life. It has the chance that a pod gets the event, its type,
# reason, kind and source, whether it repeats, and its message.
_LIFE = [
    (0.4, "Normal ScalingReplicaSet Deployment deployment-controller", False,
     "Scaled up replica set {set} from {few} to {more}"),
    (0.9, "Normal SuccessfulCreate ReplicaSet replicaset-controller", False, "Created pod: {pod}"),
    (0.1, "Warning FailedScheduling Pod default-scheduler", False,
     "0/{more} nodes are available: {few} Insufficient cpu, 3 node(s) had untolerated taint "
     "{{node-role.kubernetes.io/master: }}. preemption: 0/{more} nodes are available."),
    (1.0, "Normal Scheduled Pod default-scheduler", False,
     "Successfully assigned {namespace}/{pod} to {node}"),
    (0.2, "Warning FailedMount Pod kubelet", True,
     'MountVolume.SetUp failed for volume "{app}-tls" : secret "{app}-tls" not found'),
    (0.7, "Normal AddedInterface Pod multus", False, "Add eth0 [{address}/23] from ovn-kubernetes"),
    (0.5, "Normal Pulling Pod kubelet", False, 'Pulling image "{image}"'),
    (0.5, "Normal Pulled Pod kubelet", False, 'Successfully pulled image "{image}" in {seconds}s'),
    (0.6, "Normal Pulled Pod kubelet", False,
     'Container image "{image}" already present on machine'),
    (1.0, "Normal Created Pod kubelet", False, "Created container {app}"),
    (1.0, "Normal Started Pod kubelet", False, "Started container {app}"),
    (0.4, "Warning Unhealthy Pod kubelet", True,
     'Readiness probe failed: Get "http://{address}:8080/ready": dial tcp {address}:8080: '
     "connect: connection refused"),
    (0.2, "Warning BackOff Pod kubelet", True,
     "Back-off restarting failed container {app} in pod {pod}_{namespace}({uid})"),
    (0.5, "Normal Killing Pod kubelet", False, "Stopping container {app}"),
    (0.3, "Normal OperatorStatusChanged Deployment status-syncer", False,
     'Status for clusteroperator/{app} changed: Degraded message changed from "DeploymentDegraded: '
     '{few} of {more} requested instances are unavailable for {set}" to "DeploymentDegraded: '
     'container is not ready in {pod} pod\\nAPIServicesAvailable: dial tcp {address}:8443"'),
    (0.01, "Warning Evicted Pod kubelet", False, "The node was low on resource: memory."),
]  # fmt: skip


def events(number: int, end: datetime, span: timedelta, seed: int = 0) -> Iterator[Object]:
    """Yield events oldest first, spread evenly over the span."""
    return islice(_endless(random.Random(seed), end, span, span / number), number)


def namespaces() -> list[str]:
    return [f"{team}-{stage}" for team in _TEAMS for stage in ("prod", "staging", "jobs", "data")]


def _endless(
    rng: random.Random, end: datetime, span: timedelta, step: timedelta
) -> Iterator[Object]:
    time, places = end - span, namespaces()
    while True:
        words = _pod(rng, places[int(rng.triangular(0, len(places), 0))])
        for chance, what, repeats, message in _LIFE:
            if rng.random() < chance:
                time += step
                count = 1 + int(rng.expovariate(1 / 20)) if repeats else 1
                last = min(end, time + (count - 1) * timedelta(seconds=rng.randint(10, 300)))
                yield _event(what.split(), words, message.format(**words), (time, last), count)


def _pod(rng: random.Random, namespace: str) -> dict[str, str]:
    app = f"{rng.choice(_APPS)}-{rng.choice(_APPS)}"
    release = random.Random(f"{app}{rng.randrange(8)}")
    replica_set = f"{app}-{''.join(release.choices('456789bcdf', k=10))}"
    return {
        "namespace": namespace,
        "app": app,
        "set": replica_set,
        "pod": f"{replica_set}-{''.join(rng.choices(_LETTERS, k=5))}",
        "node": f"ip-10-0-{rng.randrange(4)}-{rng.randrange(30)}.ec2.internal",
        "image": f"registry.example.com/apps/{app}@sha256:{release.randbytes(32).hex()}",
        "address": f"10.{rng.randrange(128, 132)}.{rng.randrange(256)}.{rng.randrange(256)}",
        "uid": str(uuid.UUID(int=rng.getrandbits(128))),
        "seconds": f"{rng.uniform(0.2, 40):.3f}",
        "few": str(rng.randrange(4)),
        "more": str(rng.randrange(4, 30)),
    }


def _event(
    what: list[str],
    words: dict[str, str],
    message: str,
    seen: tuple[datetime, datetime],
    count: int,
) -> Object:
    type, reason, kind, source = what
    name = words[{"Pod": "pod", "ReplicaSet": "set", "Deployment": "app"}[kind]]
    namespace, (first, last) = words["namespace"], seen
    about = {"apiVersion": "v1", "kind": kind, "name": name, "namespace": namespace}
    event: Object = {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"name": f"{name}.{int(first.timestamp() * 1e9):x}", "namespace": namespace},
        "involvedObject": {**about, "uid": words["uid"]},
        "type": type,
        "reason": reason,
        "message": message,
        "reportingComponent": source,
    }
    if source == "default-scheduler":
        new_style = {"action": "Binding", "reportingInstance": f"{source}-control-plane-0"}
        return {**event, **new_style, "eventTime": f"{first:%FT%T.%fZ}"}
    event["source"] = {"component": source}
    if source == "kubelet":
        event["source"]["host"] = event["reportingInstance"] = words["node"]
        event["involvedObject"]["fieldPath"] = f"spec.containers{{{words['app']}}}"
    times = {"firstTimestamp": f"{first:%FT%TZ}", "lastTimestamp": f"{last:%FT%TZ}"}
    return {**event, **times, "count": count}

"""This generates what the upgrade checklist reads, with a story for each of its main checks."""

import json
from collections.abc import Iterator
from datetime import datetime, timedelta

from collectors.formats.decoding import Object
from collectors.samples import incident
from collectors.samples.fleet import HUB, PROD_EAST, STAGING, Sample, stamp
from collectors.samples.nodes import node

CONFIG, ADMISSION = "config.openshift.io/v1", "admissionregistration.k8s.io/v1"
OPERATORS = (
    "authentication",
    "dns",
    "etcd",
    "ingress",
    "kube-apiserver",
    "machine-config",
    "network",
)
RISK = {
    "name": "BondedLinksDrop",
    "message": "Nodes with bonded links may lose their network after the reboot.",
    "url": "https://issues.example.com/BondedLinksDrop",
}


def files_for(sample: Sample, now: datetime) -> dict[str, list[Object]]:
    own = _openshift(sample, now) if sample.is_openshift else _nodes(sample, now)
    return {"checklist.jsonl": [*own, *_workloads(sample), *_webhooks(sample)]}


def _object(api_version: str, kind: str, place: str, **fields: object) -> Object:
    namespace, _, name = place.rpartition("/")
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def _conditions(**statuses: bool) -> list[Object]:
    return [{"type": name, "status": str(status)} for name, status in statuses.items()]


def _nodes(sample: Sample, now: datetime) -> Iterator[Object]:
    """One node was left behind on an old image, and another has stopped."""
    ready, runtime = (
        incident.conditions(incident.long_before(now), Ready=True),
        "containerd://2.1.4",
    )
    yield node("control-0", "control-plane", sample.version, ready, runtime)
    for number, state in enumerate([ready, ready, incident.stopped(now - timedelta(minutes=200))]):
        yield node(f"web-{number}", "worker", sample.version, state, runtime)
    yield node("legacy-db-0", "worker", "1.33.7", ready, "containerd://1.7.27")


def _workloads(sample: Sample) -> Iterator[Object]:
    """The same budget holds up two clusters, and is all that holds up one of them."""
    databases = 1 if sample in (PROD_EAST, STAGING) else 2
    for name, pods, wanted in (("catalog", 4, 3), ("payments-db", databases, 1)):
        counts = {"expectedPods": pods, "currentHealthy": pods, "desiredHealthy": wanted}
        yield _object(
            *("policy/v1", "PodDisruptionBudget", f"shop/{name}"),
            spec={"minAvailable": wanted, "selector": {"matchLabels": {"app": name}}},
            status={**counts, "disruptionsAllowed": pods - wanted},
        )
    yield _object(
        *("apiregistration.k8s.io/v1", "APIService", "v1beta1.metrics.k8s.io"),
        spec={"service": {"namespace": "monitoring", "name": "metrics-server"}},
        status={"conditions": _conditions(Available=True)},
    )
    versions = ["v1beta1", "v1"] if sample is STAGING else ["v1"]
    yield _object(
        "apiextensions.k8s.io/v1",
        *("CustomResourceDefinition", "externalsecrets.external-secrets.io"),
        spec={
            "group": "external-secrets.io",
            "names": {"kind": "ExternalSecret", "plural": "externalsecrets"},
            "versions": [{"name": it, "served": True, "storage": it == "v1"} for it in versions],
        },
        status={"storedVersions": ["v1"]},
    )


def _webhooks(sample: Sample) -> Iterator[Object]:
    pods = {"apiGroups": [""], "resources": ["pods"], "operations": ["CREATE"]}
    for kind, name in (("Mutating", "sidecar-injector"), ("Validating", "image-policy")):
        service = {"service": {"namespace": "mesh", "name": name}}
        webhook = {"name": f"{name}.example.com", "clientConfig": service, "rules": [pods]}
        yield _object(ADMISSION, f"{kind}WebhookConfiguration", name, webhooks=[webhook])
        yield _object("v1", "Service", f"mesh/{name}", spec={"ports": [{"port": 443}]})
        is_ready = not (sample is PROD_EAST and kind == "Mutating")
        endpoints = _object(
            *("discovery.k8s.io/v1", "EndpointSlice", f"mesh/{name}-x7k2p"),
            ports=[{"port": 8443}],
            endpoints=[{"conditions": {"ready": is_ready}}],
        )
        endpoints["metadata"]["labels"] = {"kubernetes.io/service-name": name}
        yield endpoints


def _openshift(sample: Sample, now: datetime) -> Iterator[Object]:
    yield _cluster_version(sample, now)
    yield _object(CONFIG, "FeatureGate", "cluster", spec={})
    yield _object(CONFIG, "Node", "cluster", spec={"cgroupMode": "v2"})
    for name in OPERATORS:
        settled = incident.long_before(now)
        conditions = incident.conditions(settled, Available=True, Upgradeable=True, Degraded=False)
        if sample is PROD_EAST and name == incident.OPERATOR:
            since = now - timedelta(minutes=incident.DEGRADED)
            conditions[-1:] = incident.conditions(since, incident.OPERATOR_MESSAGE, Degraded=True)
        yield _object(CONFIG, "ClusterOperator", name, status={"conditions": conditions})
    # The hub's backup operator allows no release after the one that the hub runs.
    properties = {"properties": [{"type": "olm.maxOpenShiftVersion", "value": "4.20"}]}
    csv = _object(
        *("operators.coreos.com/v1alpha1", "ClusterServiceVersion"),
        "backup/backup-operator.v1.5.2",
        status={"phase": "Succeeded"},
    )
    csv["metadata"]["annotations"] = {"operatorframework.io/properties": json.dumps(properties)}
    yield csv


def _cluster_version(sample: Sample, now: datetime) -> Object:
    _, minor, patch = map(int, sample.version.split("."))
    installed = now - timedelta(days=90)
    times = {
        "startedTime": stamp(installed),
        "completionTime": stamp(installed + timedelta(hours=1)),
    }
    safe = [f"4.{minor}.{patch + 2}", *[f"4.{minor + 1}.4"] * (sample is not HUB)]
    risky = {
        "release": {"version": f"4.{minor + 1}.6"},
        "risks": [RISK],
        "conditions": [{"type": "Recommended", "status": "False", "reason": RISK["name"]}],
    }
    status = {
        "desired": {"version": sample.version},
        "history": [{"state": "Completed", "version": sample.version, **times}],
        "conditions": _conditions(Failing=False, Progressing=False, RetrievedUpdates=True),
        "availableUpdates": [{"version": version} for version in safe],
        "conditionalUpdates": [risky],
    }
    spec = {"channel": f"stable-4.{minor + 1}"}
    return _object(CONFIG, "ClusterVersion", "version", spec=spec, status=status)

"""This makes a lab server look like a small OpenShift cluster that ACM manages."""

import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import yaml

from benchmarks.events import events
from collectors.formats.decoding import Object
from tests.lab.crds import loose_crd
from tests.lab.kubernetes import ROLE, Kubernetes
from tests.lab.programs import sample
from tests.policies.objects import GOOD, policy, subscription
from tests.removals.made import APP, request_count, slot
from tests.upgrades import objects as o

EVENTS, NODES, PODS, OPERATORS, POLICIES, COUNTED_APIS = 200, 6, 50, 30, 20, 30
VERSION = "4.21.3"


@contextmanager
def openshift(folder: Path) -> Iterator[Kubernetes]:
    """It has every CRD of the samples, and the role that lets Pods be watched."""
    with Kubernetes(folder, flags=["--event-ttl=24h"]) as kube:
        kube.apply(*yaml.safe_load_all(ROLE.with_name("rbac-pods.yaml").read_text()))
        for file in sorted(sample("crds").glob("*.yaml")):
            kube.apply(_without_schema(yaml.safe_load(file.read_text())))
        csv = o.csv()
        kube.apply(loose_crd(csv["apiVersion"], csv["kind"]))
        objects = [*_objects(datetime.now(UTC)), csv]
        for namespace in {item["metadata"].get("namespace", "default") for item in objects}:
            kube.namespace(namespace)
        for item in objects:
            path = kube.path_of(item)
            kube.call("POST", path.rpartition("/")[0], item)
            if item["kind"] in ("Pod", "PodDisruptionBudget"):
                kube.call("PATCH", f"{path}/status", {"status": item["status"]})
        yield kube


@contextmanager
def hanging_server() -> Iterator[str]:
    """Yield the address of a server that accepts connections, and never answers."""
    with socket.create_server(("127.0.0.1", 0), backlog=4096) as silent:
        yield f"https://127.0.0.1:{silent.getsockname()[1]}"


def kubeconfig(file: Path, servers: Mapping[str, Kubernetes | str]) -> Path:
    """Write a context for each name. Its server is a lab server, or only a URL."""
    document: Object = {"clusters": [], "users": [], "contexts": []}
    for number, server in enumerate(dict.fromkeys(servers.values())):
        name = f"server-{number}"
        if isinstance(server, str):
            cluster, token = {"server": server}, "unused"
        else:
            cluster = {"server": server.url, "certificate-authority": str(server.ca_file)}
            token = server.reader_token
        document["clusters"].append({"name": name, "cluster": cluster})
        document["users"].append({"name": name, "user": {"token": token}})
        document["contexts"] += [
            {"name": context, "context": {"cluster": name, "user": name}}
            for context in servers
            if servers[context] == server
        ]
    order = list(servers)
    document["contexts"].sort(key=lambda context: order.index(context["name"]))
    file.write_text(yaml.safe_dump(document))
    return file


def _without_schema(crd: Object) -> Object:
    """The objects below hold only the fields that Watchkeeper reads, and are written whole."""
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    for version in crd["spec"]["versions"]:
        version.pop("subresources", None)
        version["schema"] = {"openAPIV3Schema": anything}
    return crd


def _objects(now: datetime) -> Iterator[Object]:
    yield from events(EVENTS, now - timedelta(hours=1), timedelta(hours=1))
    yield from (o.node(f"worker-{n}", "1.34.2") for n in range(NODES))
    containers = {"containers": [{"name": "app", "image": "example.com/app"}]}
    yield from (o.pod(f"web-{n}", owner="") | {"spec": containers} for n in range(PODS))
    yield from (o.operator(f"operator-{n}") for n in range(OPERATORS))
    yield from (o.cluster_version(VERSION, offers=["4.22.1"]), o.feature_gate(), o.budget())
    yield from (o.pool("master"), workers := o.pool("worker"))
    selector = {"matchLabels": workers["metadata"]["labels"]}
    tuning = {"machineConfigPoolSelector": selector, "kubeletConfig": {"maxPods": 300}}
    yield o.thing(workers["apiVersion"], "KubeletConfig", "tuning", spec=tuning)
    history = [(now - timedelta(days=2), GOOD)]
    yield from (policy(history, f"ops.rule-{n}", "managed") for n in range(POLICIES))
    yield from (subscription(name=f"operator-{n}") for n in range(3))
    calls = {hours: slot({APP: 100}) for hours in range(23)}
    yield from (request_count(f"kind{n}s.v1.example.com", calls, now) for n in range(COUNTED_APIS))

"""These build the objects that the checklist reads. Each is healthy unless it is told otherwise."""

import json

from collectors.formats.releases import parse_release

CONFIG = "config.openshift.io/v1"
PODS = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"]}


def thing(api_version, kind, place, labels=None, annotations=None, **fields):
    namespace, _, name = place.rpartition("/")
    metadata = {"name": name, "namespace": namespace, "labels": labels, "annotations": annotations}
    metadata = {key: value for key, value in metadata.items() if value}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def conditions(**statuses):
    return [
        {"type": name, "status": str(status), "message": f"{name} is {status}."}
        for name, status in statuses.items()
    ]


def node(name="worker-0", kubelet="1.33.2", ready=True, runtime="", labels=None, **spec):
    info = {"kubeletVersion": f"v{kubelet}", "containerRuntimeVersion": runtime or "cri-o://1.33"}
    status = {"conditions": conditions(Ready=ready), "nodeInfo": info}
    labels = labels or {"node-role.kubernetes.io/worker": ""}
    return thing("v1", "Node", name, labels, spec=spec, status=status)


def budget(name="web", expected=3, desired=2, healthy=3, app=None, status=(), **spec):
    counts = {"expectedPods": expected, "desiredHealthy": desired, "currentHealthy": healthy}
    allowed = max(0, healthy - desired) if expected else 0
    return thing(
        *("policy/v1", "PodDisruptionBudget", f"shop/{name}"),
        spec={"selector": {"matchLabels": {"app": app or name}}, **spec},
        status={**counts, "disruptionsAllowed": allowed, **dict(status)},
    )


def pod(name="web-0", owner="ReplicaSet", volumes=(), **labels):
    item = thing("v1", "Pod", f"shop/{name}", labels, spec={"volumes": list(volumes)})
    item["metadata"]["ownerReferences"] = [{"kind": owner}] * bool(owner)
    return item | {"status": {"phase": "Running"}}


def webhook(kind="Validating", service="guard", policy="Fail", config=None, **rule):
    client = config or {"service": {"namespace": "mesh", "name": service}}
    hook = {"name": f"{service}.example.com", "clientConfig": client, "rules": [PODS | rule]}
    hook |= {"failurePolicy": policy} if policy else {}
    hook |= {"sideEffects": "None", "admissionReviewVersions": ["v1"]}
    api_version = "admissionregistration.k8s.io/v1"
    return thing(api_version, f"{kind}WebhookConfiguration", service, webhooks=[hook])


def service(name="guard", port=443, **spec):
    spec = {"ports": [{"name": "https", "port": port}], **spec}
    return thing("v1", "Service", f"mesh/{name}", spec=spec)


def endpoints(name="guard", port_name="https", **state):
    return thing(
        *("discovery.k8s.io/v1", "EndpointSlice", f"mesh/{name}-abcde"),
        {"kubernetes.io/service-name": name},
        addressType="IPv4",
        ports=[{"name": port_name, "port": 8443}],
        endpoints=[{"addresses": ["192.0.2.7"], "conditions": state}],
    )


def api_service(available=True, is_local=False):
    spec = {} if is_local else {"service": {"namespace": "monitoring", "name": "metrics"}}
    status = {"conditions": conditions(Available=available)}
    name = "v1beta1.metrics.k8s.io"
    return thing("apiregistration.k8s.io/v1", "APIService", name, spec=spec, status=status)


def crd(served=("v1",), stored=("v1",), group="cert-manager.io", kind="Issuer", **spec):
    versions = [{"name": it, "served": True, "storage": it == served[-1]} for it in served]
    return thing(
        *("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{kind.lower()}s.{group}"),
        spec={"group": group, "names": {"kind": kind}, "versions": versions, **spec},
        status={"storedVersions": list(stored)},
    )


def cluster_version(version="4.20.8", offers=("4.21.3",), risky=(), overrides=(), **statuses):
    risks = [
        {"name": name, "message": f"{name} happens.", "url": f"https://example.com/{name}"}
        for name in ("LinksDrop", "DisksFill")
    ]
    not_recommended = {"type": "Recommended", "status": "False", "message": "LinksDrop happens."}
    status = {
        "desired": {"version": version},
        "history": [{"state": "Completed", "version": version}],
        "conditions": conditions(**{"Failing": False, "RetrievedUpdates": True, **statuses}),
        "availableUpdates": [{"version": it} for it in offers],
        "conditionalUpdates": [
            {"release": {"version": it}, "risks": risks, "conditions": [not_recommended]}
            for it in risky
        ],
    }
    spec = {"channel": "stable-4.21", "overrides": list(overrides)}
    return thing(CONFIG, "ClusterVersion", "version", spec=spec, status=status)


def operator(name="dns", **statuses):
    statuses = {"Available": True, "Degraded": False, **statuses}
    return thing(CONFIG, "ClusterOperator", name, status={"conditions": conditions(**statuses)})


def pool(name="worker", machines=4, updated=4, unavailable=0, holding="Updated", **spec):
    counts = {"machineCount": machines, "updatedMachineCount": updated}
    counts["unavailableMachineCount"] = unavailable
    selector = {"matchLabels": {f"node-role.kubernetes.io/{name}": ""}}
    return thing(
        *("machineconfiguration.openshift.io/v1", "MachineConfigPool", name),
        {f"pools.operator.machineconfiguration.openshift.io/{name}": ""},
        spec={"nodeSelector": selector, "configuration": {"source": [{"name": "00"}]}, **spec},
        status={**counts, "conditions": conditions(**{holding: True})},
    )


def csv(*limits, place="backup/backup.v1", labels=None, **status):
    """Each limit is a piece of JSON, so that it can be a bare number."""
    listed = ",".join(f'{{"type":"olm.maxOpenShiftVersion","value":{it}}}' for it in limits)
    annotations = {"operatorframework.io/properties": f'{{"properties":[{listed}]}}'}
    kind = "operators.coreos.com/v1alpha1", "ClusterServiceVersion"
    return thing(*kind, place, labels, annotations, status={"phase": "Succeeded", **status})


def feature_gate(**spec):
    return thing(CONFIG, "FeatureGate", "cluster", spec=spec)


def network(plugin="OVNKubernetes", **spec):
    spec = {"defaultNetwork": {"type": plugin}, **spec}
    return thing("operator.openshift.io/v1", "Network", "cluster", spec=spec)


def healthy(version):
    """Return an object of each kind that the checks of such a cluster need."""
    kubernetes = parse_release(version)
    objects = [node(kubelet=f"{kubernetes}.2"), budget(), api_service(), crd()]
    objects += [webhook(), webhook("Mutating"), service(), endpoints(ready=True)]
    if version.startswith("1."):
        return objects
    major, minor = version.split(".")[:2]
    offers = [f"{major}.{int(minor) + 1}.3"]
    own = cluster_version(version, offers), operator(), pool(), csv(), feature_gate(), network()
    return [*objects, *own]


def changed(version, *objects):
    """Return a healthy cluster's objects, with these added or in place of their namesakes."""

    def key(item):
        return item["apiVersion"], item["kind"], item["metadata"]["name"]

    return list({key(item): item for item in [*healthy(version), *objects]}.values())


def as_lines(objects):
    return "\n".join(map(json.dumps, objects)).encode()

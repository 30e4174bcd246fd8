"""This generates pools, nodes and KubeletConfigs, with three mistakes on one cluster."""

from datetime import datetime, timedelta

from collectors.formats.decoding import Object
from collectors.formats.releases import parse_release
from collectors.samples import incident
from collectors.samples.fleet import PROD_EAST, PROD_WEST, Sample, stamp
from collectors.samples.nodes import node

API = "machineconfiguration.openshift.io/v1"
POOL_LABEL = "pools.operator.machineconfiguration.openshift.io"
# Each pool has a number of nodes, and each node's cpu and memory.
POOLS = {"master": (3, "8", "32Gi"), "worker": (6, "16", "64Gi"), "infra": (2, "4", "16Gi")}

# Each config has a name, a pool and settings. The oldest comes first.
CONFIGS: dict[str, list[tuple[str, str, Object]]] = {
    PROD_EAST.name: [
        ("dense-workers", "worker", {"maxPods": 500, "imageGCHighThresholdPercent": 90}),
        ("pid-limit", "worker", {"podPidLimit": 8192, "containerLogMaxFiles": 10}),
        (
            "router-headroom",
            "infra",
            {"systemReserved": {"memory": "2GB"}, "evictionHard": {"memory.available": "500Mi"}},
        ),
    ],
    PROD_WEST.name: [
        ("dense-workers", "worker", {"maxPods": 500, "podPidsLimit": 8192}),
        ("router-headroom", "infra", {"systemReserved": {"memory": "2Gi"}}),
    ],
}


def files_for(sample: Sample, now: datetime) -> dict[str, list[Object]]:
    if not sample.is_openshift:
        return {}
    configs = CONFIGS.get(sample.name, [])
    age = timedelta(minutes=incident.CONFIG_MADE) if sample is PROD_EAST else timedelta(days=21)
    objects = [
        _config(*config, now - age - timedelta(days=21 * (len(configs) - 1 - index)))
        for index, config in enumerate(configs)
    ]
    kubelet, settled = f"{parse_release(sample.version)}.6", incident.long_before(now)
    for pool, (count, cpu, memory) in POOLS.items():
        is_stuck = sample is PROD_EAST and pool == incident.POOL
        since = now - timedelta(minutes=incident.POOL_UPDATING) if is_stuck else settled
        objects.append(_pool(pool, count, since, stuck=is_stuck))
        for name in (f"{pool}-{number}" for number in range(count)):
            ready = incident.conditions(settled, Ready=True)
            objects.append(node(name, pool, kubelet, ready, cpu=cpu, memory=memory))
            if is_stuck and name == incident.NODE:
                incident.take_down(objects[-1], now)
    return {"machines.jsonl": objects}


def _config(name: str, pool: str, settings: Object, created: datetime) -> Object:
    selector = {"matchLabels": {f"{POOL_LABEL}/{pool}": ""}}
    return {
        "apiVersion": API,
        "kind": "KubeletConfig",
        "metadata": {"name": name, "creationTimestamp": stamp(created)},
        "spec": {"machineConfigPoolSelector": selector, "kubeletConfig": settings},
        "status": {"conditions": [{"type": "Success", "status": "True", "message": "Success"}]},
    }


def _pool(name: str, count: int, since: datetime, *, stuck: bool) -> Object:
    roles = ["worker", name] if name == "infra" else [name]
    role = {"key": "machineconfiguration.openshift.io/role", "operator": "In", "values": roles}
    return {
        "apiVersion": API,
        "kind": "MachineConfigPool",
        "metadata": {"name": name, "labels": {f"{POOL_LABEL}/{name}": ""}},
        "spec": {
            "configuration": {"source": [{"name": f"01-{roles[0]}-kubelet"}]},
            "machineConfigSelector": {"matchExpressions": [role]},
            "nodeSelector": {"matchLabels": {f"node-role.kubernetes.io/{name}": ""}},
        },
        "status": {
            "machineCount": count,
            "updatedMachineCount": 0 if stuck else count,
            "conditions": incident.conditions(since, **{"Updating" if stuck else "Updated": True}),
        },
    }

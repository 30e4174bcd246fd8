"""Small KubeletConfigs, pools and nodes for the tests, and the checker's verdict on them."""

import yaml

from collectors.formats.releases import parse_release
from collectors.kubelet.checker.manifests import check_kubelets
from collectors.manifests.reading import read_manifests

API = "machineconfiguration.openshift.io/v1"
ROLE = "machineconfiguration.openshift.io/role"
SUFFIX = "machineconfiguration.openshift.io/mc-name-suffix"


def pool_label(name):
    return {f"pools.operator.machineconfiguration.openshift.io/{name}": ""}


def config(settings="", name="tuning", on="worker", suffix=None, **spec):
    """`settings` is the inside of a YAML flow mapping."""
    annotations = {} if suffix is None else {SUFFIX: suffix}
    return {
        "apiVersion": API,
        "kind": "KubeletConfig",
        "metadata": {"name": name, "annotations": annotations},
        "spec": {
            "machineConfigPoolSelector": {"matchLabels": pool_label(on)},
            "kubeletConfig": yaml.safe_load(f"{{{settings}}}"),
            **spec,
        },
    }


def plain(settings):
    header = {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"}
    return header | yaml.safe_load(f"{{{settings}}}")


def pool(name="worker", machines=3, holding="Updated", **spec):
    roles = [name] if name in ("master", "arbiter") else ["worker", name]
    return {
        "apiVersion": API,
        "kind": "MachineConfigPool",
        "metadata": {"name": name, "labels": pool_label(name)},
        "spec": {
            "nodeSelector": {"matchLabels": {f"node-role.kubernetes.io/{name}": ""}},
            "machineConfigSelector": {
                "matchExpressions": [{"key": ROLE, "operator": "In", "values": roles}]
            },
            **spec,
        },
        "status": {
            "machineCount": machines,
            "updatedMachineCount": machines if holding == "Updated" else 1,
            "conditions": [{"type": holding, "status": "True", "message": f"It is {holding}"}],
        },
    }


def pool_with(*machine_configs, name="worker"):
    """A pool that lists its MachineConfigs, as one from a cluster does."""
    source = [{"name": each} for each in (f"00-{name}", *machine_configs)]
    return pool(name, configuration={"source": source})


def refused_by_the_operator(body, reason="Error: no space left"):
    failure = {"type": "Failure", "status": "False", "message": reason}
    return body | {"status": {"conditions": [failure]}}


def node(name="worker-0", memory="16Gi", cpu="4", roles=("worker",)):
    labels = {f"node-role.kubernetes.io/{role}": "" for role in roles}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": labels},
        "status": {"capacity": {"cpu": cpu, "memory": memory, "ephemeral-storage": "100Gi"}},
    }


def as_text(*objects):
    return yaml.safe_dump_all(objects, sort_keys=False)


def manifests(*objects):
    return list(read_manifests(as_text(*objects).encode(), "in.yaml"))


def check(*objects, release="4.18"):
    return check_kubelets(manifests(*objects), parse_release(release))


def check_text(text, release="4.18"):
    return check_kubelets(list(read_manifests(text.encode(), "in.yaml")), parse_release(release))


def verdicts(report):
    """Each finding as `effect rule field`, without the field's usual beginning."""
    return [
        f"{found.effect} {found.rule} {found.field.removeprefix('spec.kubeletConfig.')}"
        for found in report.findings
    ]


def unchecked(report):
    return [item.rule for item in report.not_checked]


OLD = config("maxPods: 500", "dense", suffix="")
NEW = config("systemReserved: {memory: 1GB}, podPidsLimit: 8192", "reserve", suffix="1")

"""This check finds what a later kubelet drops: old runtimes, cgroup v1 and in-tree volumes."""

from collections.abc import Iterator

from collectors.formats.decoding import Object, dig, objects_at, text_at
from collectors.formats.formatting import counted, listed
from collectors.formats.labels import labels_of
from collectors.formats.releases import Minor
from collectors.objects.kinds import NODE
from collectors.upgrades.check import Check
from collectors.upgrades.checks.version_skew import kubelet_of
from collectors.upgrades.facts import Facts
from collectors.upgrades.kinds import KUBE_PROXY_CONFIG, NODE_CONFIG, POD, VOLUME
from collectors.upgrades.obstacles import Obstacle, Result, Rule
from collectors.upgrades.route import Route

CONTAINERD_1_WARNS, CONTAINERD_1_FAILS = Minor(1, 34), Minor(1, 38)
CGROUP_V1_FAILS, IPVS_DEPRECATED = Minor(1, 35), Minor(1, 35)
OPENSHIFT_NEEDS_RHCOS_AND_V2 = Minor(4, 19)
# Until this Kubernetes, a feature gate can bring gitRepo volumes back.
GIT_REPO_GATE_GOES = Minor(1, 36)
# Each type of volume stops working in this Kubernetes. Portworx then needs its CSI driver.
DEAD_VOLUMES = {
    **dict.fromkeys(["flocker", "quobyte", "storageos"], Minor(1, 25)),
    "glusterfs": Minor(1, 26),
    **dict.fromkeys(["cephfs", "rbd", "portworxVolume"], Minor(1, 31)),
    "gitRepo": Minor(1, 33),
}

_NEWER_IMAGE = "Move the node to containerd 2, or to an image that has it."
OLD_CONTAINERD = Rule("containerd-1", Result.WARN, "A node runs containerd 1", _NEWER_IMAGE)
DEAD_CONTAINERD = Rule(
    "containerd-1-dropped", Result.BLOCK, "A kubelet won't start on containerd 1", _NEWER_IMAGE
)
CGROUP_V1 = Rule(
    "cgroup-v1",
    Result.BLOCK,
    "A node uses cgroup v1",
    "Move it to an image with cgroup v2. If it has `failCgroupV1: false`, waive this.",
)
CGROUP_MODE = Rule(
    "cgroup-mode", Result.BLOCK, "The cluster is set to cgroup v1", "Set `spec.cgroupMode` to `v2`."
)
RHEL = Rule("rhel-node", Result.BLOCK, "A node runs RHEL", "Replace it with an RHCOS node.")
DEAD_VOLUME = Rule(
    "dead-volume",
    Result.WARN,
    "A volume is of the in-tree type {key}",
    "Move it to a CSI driver. For gitRepo, clone in an init container.",
)
IPVS = Rule("ipvs", Result.WARN, "kube-proxy is in ipvs mode", "Move to the nftables mode.")


def dead_types_in(item: Object) -> list[str]:
    """Return the types among a Pod's volumes, or of a PersistentVolume, that some release drops."""
    spec = item.get("spec")
    volumes = [*objects_at(spec, "volumes"), spec]
    return [name for name in DEAD_VOLUMES if any(dig(it, name) is not None for it in volumes)]


def find(facts: Facts, route: Route) -> Iterator[Obstacle]:
    yield from _openshift(facts, route) if facts.is_openshift else _kubelets(facts, route)
    if any(map(route.crossing, {*DEAD_VOLUMES.values(), GIT_REPO_GATE_GOES})):
        for item in facts.items(VOLUME, POD):
            for name in dead_types_in(item):
                last_chance = route.crossing(GIT_REPO_GATE_GOES) if name == "gitRepo" else None
                if hop := route.crossing(DEAD_VOLUMES[name]) or last_chance:
                    message = f"From {hop}, the kubelet doesn't mount {name} volumes by itself."
                    yield DEAD_VOLUME.on(item, message, hop, name)
    config = facts.one(KUBE_PROXY_CONFIG, "kube-proxy")
    if dig(config, "data", "mode") == "ipvs" and (hop := route.reaching(IPVS_DEPRECATED)):
        message = f"ipvs is deprecated from {IPVS_DEPRECATED}, and is to be turned off in 1.40."
        yield IPVS.on(config, message, hop)


def _kubelets(facts: Facts, route: Route) -> Iterator[Obstacle]:
    # A managed service brings a new runtime with each node image.
    fails = route.reaching(CONTAINERD_1_FAILS) if facts.product == "kubernetes" else None
    warns, needs_v2 = route.reaching(CONTAINERD_1_WARNS), route.reaching(CGROUP_V1_FAILS)
    for node in facts.items(NODE):
        if (runtime := _runtime_of(node)).startswith("containerd://1.") and warns:
            message = f"It has {runtime}, which kubelets are to refuse from {CONTAINERD_1_FAILS}."
            yield (DEAD_CONTAINERD if fails else OLD_CONTAINERD).on(node, message, fails or warns)
        started = facts.cgroup_v1_starts.get(text_at(node, "metadata", "name"))
        # A newer kubelet that runs on cgroup v1 has been told to allow it.
        if started and needs_v2 and (kubelet_of(node) or Minor(1, 0)) < CGROUP_V1_FAILS:
            sign = f"Its kubelet reported CgroupV1 on {started:%Y-%m-%d}"
            yield CGROUP_V1.on(node, f"{sign}, and from {CGROUP_V1_FAILS} exits on that.", needs_v2)


def _openshift(facts: Facts, route: Route) -> Iterator[Obstacle]:
    if hop := route.crossing(OPENSHIFT_NEEDS_RHCOS_AND_V2):
        refuses = f"The machine-config operator refuses {hop}"
        if dig(config := facts.one(NODE_CONFIG), "spec", "cgroupMode") == "v1":
            yield CGROUP_MODE.on(config, f"{refuses} on cgroup v1.", hop)
        for node in facts.items(NODE):
            if labels_of(node).get("node.openshift.io/os_id") == "rhel":
                yield RHEL.on(node, f"{refuses} while a node runs RHEL.", hop)


def _runtime_of(node: Object) -> str:
    return text_at(node, "status", "nodeInfo", "containerRuntimeVersion")


def evidence(facts: Facts, route: Route) -> str:
    nodes = facts.items(NODE)
    if not nodes:
        return "The cluster has no nodes."
    runtimes = listed(sorted(set(filter(None, map(_runtime_of, nodes)))))
    seen = f"Nothing that {route.destination} drops was seen on {counted(len(nodes), 'node')}"
    return f"{seen}, with {runtimes}." if runtimes else f"{seen}."


CHECK = Check(
    *("node-runtime", "Node runtime", find, evidence),
    needs=[NODE],
    needs_version=True,
    only_minor_hops=True,
)

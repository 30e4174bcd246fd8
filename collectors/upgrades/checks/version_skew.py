"""This check finds kubelets, and a kube-proxy, that would be too far from the control plane."""

from collections.abc import Iterator

from collectors.formats.decoding import Object, dig, objects_at, text_at
from collectors.formats.formatting import counted, listed
from collectors.formats.releases import Minor, minor_of, openshifts_with
from collectors.kubelet.pools.node import parse_node
from collectors.kubelet.pools.pool import nodes_by_pool, parse_pool
from collectors.objects.kinds import NODE, POOL
from collectors.upgrades.check import Check
from collectors.upgrades.facts import Facts
from collectors.upgrades.kinds import KUBE_PROXY
from collectors.upgrades.obstacles import Obstacle, Result, Rule, named
from collectors.upgrades.route import Release, Route

BEHIND = Rule(
    "kubelet-behind",
    Result.BLOCK,
    "A kubelet would be too far behind the control plane",
    "Upgrade the node first. On OpenShift, unpause its pool and let it finish.",
)
AHEAD = Rule(
    "kubelet-ahead",
    Result.BLOCK,
    "A kubelet is newer than the control plane will be",
    "Replace the node with one that is no newer than the control plane.",
)
ON_THE_WAY = Rule(
    "kubelets-on-the-way",
    Result.WARN,
    "The nodes must be upgraded on the way",
    "Upgrade the nodes between hops, and not only after the last.",
)
NO_VERSION = Rule(
    "kubelet-version-unknown",
    Result.UNKNOWN,
    "A node's kubelet version isn't known",
    "Check that the node has joined. For a snapshot, read its files again.",
)
NO_LIMIT = Rule(
    "skew-unknown",
    Result.UNKNOWN,
    "The skew of a kubelet under {key} isn't known",
    "Let the node catch up with the control plane, or upgrade Watchkeeper.",
)
PROXY = Rule(
    "kube-proxy-skew",
    Result.WARN,
    "kube-proxy would be too far from the control plane or the kubelets",
    "Upgrade kube-proxy to the control plane's release.",
)


def kubelet_of(node: Object) -> Minor | None:
    return minor_of(text_at(node, "status", "nodeInfo", "kubeletVersion"))


def find(facts: Facts, route: Route) -> Iterator[Obstacle]:
    """A node that has kept up with the control plane is taken to follow it from hop to hop."""
    running, paused = route.running.kubernetes or facts.removals.version, _in_paused_pools(facts)
    if not route.running.number:
        return
    first = route.hops[0].kubernetes or (running and running.next)
    unmapped = next((hop for hop in route.hops if not hop.kubernetes), None)
    for node in facts.items(NODE):
        kubelet, is_paused = kubelet_of(node), text_at(node, "metadata", "name") in paused
        if kubelet is None:
            yield NO_VERSION.on(node, "The Node has no kubeletVersion.")
            continue
        runs = f"It runs {_in_own_numbers(kubelet, facts)}"
        may_lag = is_paused or not running or kubelet < running
        if first and kubelet > first:
            yield AHEAD.on(node, f"{runs}, and may never be ahead of the API server.")
        elif may_lag and (hop := _first_hop_too_far(kubelet, route)):
            allowed = counted(_allowed_skew(kubelet, hop), "minor release")
            yield BEHIND.on(node, f"{runs}, and {hop} allows {allowed} of skew.", hop)
        elif may_lag and unmapped:
            message = f"{runs}, and it isn't known which Kubernetes {unmapped} has."
            yield NO_LIMIT.on(node, message, unmapped, str(unmapped))
    if running is None:
        return
    if not facts.is_openshift and (hop := _first_hop_too_far(running, route)):
        message = f"Kubelets of {running} can't stay as they are under a control plane of {hop}."
        yield ON_THE_WAY.on(named("Cluster", facts.cluster.name), message, hop)
    yield from _kube_proxy(facts, route, running)


def _in_own_numbers(kubelet: Minor, facts: Facts) -> str:
    releases = openshifts_with(kubelet) if facts.is_openshift else []
    return f"Kubernetes {kubelet}" + f" (OpenShift {' or '.join(map(str, releases))})" * bool(
        releases
    )


def _kube_proxy(facts: Facts, route: Route, running: Minor) -> Iterator[Obstacle]:
    daemon_set = facts.one(KUBE_PROXY, "kube-proxy")
    for container in objects_at(daemon_set, "spec", "template", "spec", "containers")[:1]:
        proxy = minor_of(text_at(container, "image").partition("@")[0].rpartition(":")[2])
        if proxy is None or not proxy.is_kubernetes:
            return
        kubelets = filter(None, map(kubelet_of, facts.items(NODE)))
        if proxy < running and (hop := _first_hop_too_far(proxy, route)):
            yield PROXY.on(daemon_set, f"It runs {proxy}, which is too old for {hop}.", hop)
        elif proxy > (route.hops[0].kubernetes or proxy):
            yield PROXY.on(daemon_set, f"It runs {proxy}, which is ahead of the API server.")
        elif any(abs(proxy.minor - it.minor) > _kubernetes_skew(proxy) for it in kubelets):
            yield PROXY.on(daemon_set, f"It runs {proxy}, which is too far from some kubelet.")


def _first_hop_too_far(version: Minor, route: Route) -> Release | None:
    for hop in route.hops:
        if hop.kubernetes and hop.kubernetes.minor - version.minor > _allowed_skew(version, hop):
            return hop
    return None


def _allowed_skew(version: Minor, hop: Release) -> int:
    if hop.openshift:
        return 2 if hop.is_eus else 1
    return _kubernetes_skew(version)


def _kubernetes_skew(version: Minor) -> int:
    return 3 if version >= Minor(1, 25) else 2


def _in_paused_pools(facts: Facts) -> set[str]:
    pools = facts.items(POOL)
    paused = [text_at(it, "metadata", "name") for it in pools if dig(it, "spec", "paused") is True]
    if not paused:
        return set()
    members = nodes_by_pool(list(map(parse_pool, pools)), map(parse_node, facts.items(NODE)))
    return {node.name for name in paused for node in members[name]}


def evidence(facts: Facts, route: Route) -> str:
    nodes = facts.items(NODE)
    versions = [
        _in_own_numbers(it, facts) for it in sorted(set(filter(None, map(kubelet_of, nodes))))
    ]
    if not nodes:
        return "The cluster has no nodes."
    return f"The kubelets of {counted(len(nodes), 'node')} run {listed(versions)}."


CHECK = Check(
    *("version-skew", "Version skew", find, evidence),
    needs=[NODE],
    needs_version=True,
    only_minor_hops=True,
)

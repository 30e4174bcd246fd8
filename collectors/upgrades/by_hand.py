"""These are the upgrade checks that a person must make by hand, each with its command.

They never change the verdict. Each is listed only for the hops that it concerns.
"""

from collections.abc import Callable
from typing import NamedTuple

from collectors.formats.releases import Minor
from collectors.upgrades import kinds
from collectors.upgrades.backends import Backends, State, backend_of, fail_closed
from collectors.upgrades.checks import node_runtime
from collectors.upgrades.checks.webhooks import matches_pods
from collectors.upgrades.facts import Facts
from collectors.upgrades.route import Release, Route


class Task(NamedTuple):
    title: str
    why: str
    command: str
    # This returns the first hop that the task concerns, or None if it concerns none.
    hop_for: Callable[[Facts, Route], Release | None]


def _crossing(
    *releases: Minor, plain_only: bool = False
) -> Callable[[Facts, Route], Release | None]:
    def hop_for(facts: Facts, route: Route) -> Release | None:
        hops = filter(None, map(route.crossing, sorted(releases)))
        return None if plain_only and facts.is_openshift else next(hops, None)

    return hop_for


def _first_hop_if(test: Callable[[Facts], object]) -> Callable[[Facts, Route], Release | None]:
    return lambda facts, route: route.hops[0] if test(facts) else None


def _may_overlap(facts: Facts) -> bool:
    namespaces = [kinds.BUDGET.key_of(budget)[0] for budget in facts.items(kinds.BUDGET)]
    return not facts.is_read(kinds.POD) and len(set(namespaces)) < len(namespaces)


def _has_outside_webhooks(facts: Facts) -> bool:
    state_of = Backends(facts.objects).state_of
    webhooks = (it for _, it in fail_closed(facts.items(kinds.VALIDATING, kinds.MUTATING)))
    backends = (backend_of(it.get("clientConfig")) for it in webhooks if matches_pods(it))
    return any(backend is None or state_of(backend) is State.EXTERNAL for backend in backends)


def _unread_cgroup_mode(facts: Facts, route: Route) -> Release | None:
    is_read = facts.is_read(kinds.NODE_CONFIG)
    return None if is_read else route.crossing(node_runtime.OPENSHIFT_NEEDS_RHCOS_AND_V2)


def _unread_proxy(facts: Facts, route: Route) -> Release | None:
    is_due = not (facts.is_openshift or facts.is_read(kinds.KUBE_PROXY) or route.is_patch)
    return route.hops[0] if is_due else None


def _unread_proxy_mode(facts: Facts, route: Route) -> Release | None:
    is_due = not (facts.is_openshift or facts.is_read(kinds.KUBE_PROXY_CONFIG))
    return route.reaching(node_runtime.IPVS_DEPRECATED) if is_due else None


def _naming(resources: str, condition: str) -> str:
    """Return a command that names the objects of which a jq condition is true."""
    name = r'"\(.kind) \(.metadata.namespace // "-") \(.metadata.name)"'
    return f"kubectl get {resources} -A -o json | jq -r '.items[] | select({condition}) | {name}'"


_DEAD_VOLUMES = " or ".join(f".{name}" for name in node_runtime.DEAD_VOLUMES)
TASKS = (
    Task(
        "Budgets and webhooks that the files leave out",
        "A must-gather or an Insights archive has little from application namespaces.",
        "kubectl get pdb,validatingwebhookconfigurations,mutatingwebhookconfigurations -A",
        _first_hop_if(lambda facts: facts.cluster.is_snapshot),
    ),
    Task(
        "Overlapping budgets",
        "A pod that two budgets select can't be evicted, and the pods weren't read.",
        "kubectl drain NODE --dry-run=server --ignore-daemonsets --delete-emptydir-data"
        " --timeout=1m",
        _first_hop_if(_may_overlap),
    ),
    Task(
        "Webhooks outside the cluster",
        "A fail-closed webhook for pods is called at an address that can't be checked from here.",
        "kubectl run webhook-probe --image=pause --dry-run=server",
        _first_hop_if(_has_outside_webhooks),
    ),
    Task(
        "cgroup v1",
        "The kubelet then exits on cgroup v1. On each node, this must print cgroup2fs.",
        "stat -fc %T /sys/fs/cgroup/",
        _crossing(node_runtime.CGROUP_V1_FAILS, plain_only=True),
    ),
    Task(
        "cgroup v1",
        "OpenShift then refuses cgroup v1, and the setting wasn't read. This must not print v1.",
        "oc get nodes.config.openshift.io cluster -o jsonpath='{.spec.cgroupMode}'",
        _unread_cgroup_mode,
    ),
    Task(
        "Static pods that use Secrets or ConfigMaps",
        "The kubelet rejects them from 1.34, and has no way to allow them from 1.37.",
        r"grep -rlE '(secret|configMap)(Ref|KeyRef)?\W?:|imagePullSecrets'"
        " /etc/kubernetes/manifests/",
        _crossing(Minor(1, 34), Minor(1, 37), plain_only=True),
    ),
    Task(
        "In-tree volume types",
        "The kubelet then stops mounting some of these, and not every pod was read.",
        _naming("pods,pv", f"any(.spec, .spec.volumes[]?; {_DEAD_VOLUMES})"),
        _crossing(*node_runtime.DEAD_VOLUMES.values(), node_runtime.GIT_REPO_GATE_GOES),
    ),
    Task(
        "IP addresses with leading zeros",
        "The API server then rejects addresses and CIDRs that aren't in canonical form.",
        r"grep -rnoE '([0-9]+\.){3}[0-9]+' YOUR_MANIFESTS/ | grep -E '[:.]0[0-9][0-9.]*$'",
        _crossing(Minor(1, 36)),
    ),
    Task(
        "Services with externalIPs",
        "The field is then deprecated, and is to be turned off in Kubernetes 1.40.",
        _naming("services", ".spec.externalIPs"),
        _crossing(Minor(1, 36)),
    ),
    Task(
        "kube-proxy",
        "It wasn't read. If there is one, it must stay within three minor releases of the rest.",
        "kubectl -n kube-system get daemonset kube-proxy -o wide",
        _unread_proxy,
    ),
    Task(
        "kube-proxy's mode",
        "The ipvs mode is deprecated from 1.35, and the mode wasn't read.",
        "kubectl -n kube-system get configmap kube-proxy -o yaml | grep -w mode",
        _unread_proxy_mode,
    ),
    Task(
        "Machine health checks",
        "They weren't read. Pause those that watch Ready, or they may replace rebooting nodes.",
        "oc -n openshift-machine-api get machinehealthchecks.machine.openshift.io",
        _first_hop_if(lambda facts: facts.is_openshift and not facts.is_read(kinds.HEALTH_CHECK)),
    ),
)


def tasks_for(facts: Facts, route: Route) -> list[tuple[Task, Release]]:
    """Return the tasks that concern the route, each with its first hop, in the hops' order."""
    due = [(task, hop) for task in TASKS if route.hops and (hop := task.hop_for(facts, route))]
    return sorted(due, key=lambda pair: route.hops.index(pair[1]))

"""This check finds the disruption budgets under which the API server would refuse an eviction."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from collectors.formats.decoding import Object, dig, number_at, objects_at, text_at
from collectors.formats.formatting import counted
from collectors.formats.labels import Selector, labels_of
from collectors.objects.conditions import condition
from collectors.objects.kinds import NODE
from collectors.upgrades.check import Check
from collectors.upgrades.checks.nodes import is_control_plane
from collectors.upgrades.facts import Facts
from collectors.upgrades.kinds import BUDGET, POD
from collectors.upgrades.obstacles import Obstacle, Result, Rule
from collectors.upgrades.route import Route

MIRROR_ANNOTATION = "kubernetes.io/config.mirror"

NEVER = Rule(
    "budget-never-allows",
    Result.BLOCK,
    "Budget {object} never allows an eviction",
    "Add a replica, or loosen the budget.",
)
UNCOUNTED = Rule(
    "budget-cannot-count",
    Result.BLOCK,
    "Budget {object} can't count its pods",
    "Give it a whole number as `minAvailable`, or select only pods that a controller scales.",
)
OVERLAP = Rule(
    "budgets-overlap",
    Result.BLOCK,
    "Budget {object} shares pods with another",
    "Keep one budget for each pod.",
)
SPENT = Rule(
    "budget-spent",
    Result.WARN,
    "Budget {object} allows no eviction now",
    "Heal its pods. With `unhealthyPodEvictionPolicy: AlwaysAllow`, unready ones can always go.",
)
STALE = Rule(
    "budget-stale",
    Result.UNKNOWN,
    "Budget {object} has no current status",
    "Check that the controller manager is running, then check again.",
)


def find(facts: Facts, route: Route) -> Iterator[Obstacle]:
    pods = _by_namespace(facts.items(POD))
    for namespace, budgets in _by_namespace(facts.items(BUDGET)).items():
        selectors = {id(it): Selector.of(dig(it, "spec", "selector")) for it in budgets}
        in_force = []
        for budget in (it for it in budgets if dig(it, "spec", "selector") is not None):
            own = [pod for pod in pods[namespace] if _selects(selectors[id(budget)], pod)]
            guarded = list(filter(_is_guarded, own))
            if guarded or not own:
                in_force.append((budget, selectors[id(budget)], guarded))
                yield from _by_status(budget, has_pods=bool(guarded))
        yield from _overlaps(in_force)


def _by_status(budget: Object, *, has_pods: bool) -> Iterator[Obstacle]:
    expected, desired, healthy, allowed, observed = (
        number_at(budget, "status", key)
        for key in (
            *("expectedPods", "desiredHealthy", "currentHealthy"),
            *("disruptionsAllowed", "observedGeneration"),
        )
    )
    sync = condition(budget, "DisruptionAllowed")
    is_outdated = observed < number_at(budget, "metadata", "generation")
    lets_unready_go = dig(budget, "spec", "unhealthyPodEvictionPolicy") == "AlwaysAllow"
    needs = f"It needs {desired:,} of {counted(expected, 'pod')} to stay healthy"
    if sync.reason == "SyncFailed":
        yield UNCOUNTED.on(budget, f"Every eviction is refused: {sync.explanation}")
    elif not isinstance(dig(budget, "status", "expectedPods"), int):
        yield STALE.on(budget, "It has no count of its pods.")
    elif is_outdated and (observed or not (expected or healthy)):
        yield STALE.on(budget, "It has changed since the controller last counted its pods.")
    elif not expected:
        if healthy or has_pods:
            yield UNCOUNTED.on(budget, "Its pods have no controller, so no eviction is allowed.")
    elif desired >= expected and (healthy or not lets_unready_go):
        yield NEVER.on(budget, f"{needs}, so a drain of their nodes can't finish.")
    elif not allowed:
        yield SPENT.on(budget, f"{needs}, and has {healthy:,}. A drain waits until more are.")


def _overlaps(budgets: Sequence[tuple[Object, Selector, list[Object]]]) -> Iterator[Obstacle]:
    """Without the pods, an overlap is certain only where one selector includes another."""
    by_pod, by_term = defaultdict(list), defaultdict(list)
    for budget, selector, pods in budgets:
        for pod in pods:
            by_pod[id(pod)].append(budget)
        by_term[next(iter(selector.requirements), None)].append((budget, selector))
    for budget, selector, pods in budgets:
        others = [other for pod in pods for other in by_pod[id(pod)]]
        if not pods and number_at(budget, "status", "currentHealthy"):
            candidates = (it for term in (None, *selector.requirements) for it in by_term[term])
            terms = set(selector.requirements)
            others = [other for other, wider in candidates if terms.issuperset(wider.requirements)]
        if other := next((it for it in others if it is not budget), None):
            name = text_at(other, "metadata", "name")
            message = f"{name} selects its pods too, and a pod with two budgets can't be evicted."
            yield OVERLAP.on(budget, message)


def _selects(selector: Selector, pod: Object) -> bool:
    """A budget's empty selector takes every pod in its namespace."""
    return not selector.requirements or selector.matches(labels_of(pod))


def _is_guarded(pod: Object) -> bool:
    """Say whether a drain would evict the pod, and the eviction would consult a budget."""
    metadata = pod["metadata"]
    is_skipped = dig(metadata, "annotations", MIRROR_ANNOTATION) is not None or any(
        owner.get("kind") == "DaemonSet" for owner in objects_at(metadata, "ownerReferences")
    )
    is_running = text_at(pod, "status", "phase") not in ("Pending", "Succeeded", "Failed")
    return is_running and not is_skipped and not metadata.get("deletionTimestamp")


def _by_namespace(items: Sequence[Object]) -> defaultdict[str, list[Object]]:
    grouped = defaultdict(list)
    for item in items:
        grouped[text_at(item, "metadata", "namespace")].append(item)
    return grouped


def exemption(facts: Facts, route: Route) -> str:
    nodes = facts.items(NODE)
    is_single = facts.is_openshift and len(nodes) == 1 and is_control_plane(nodes[0])
    return "OpenShift doesn't drain a cluster's only node." * is_single


def evidence(facts: Facts, route: Route) -> str:
    count = len(facts.items(BUDGET))
    if not count:
        return "The cluster has no budgets."
    return f"It has {counted(count, 'budget')}. Each allows an eviction or has no pods to guard."


CHECK = Check(
    "disruption-budgets", "Disruption budgets", find, evidence, needs=[BUDGET], exemption=exemption
)

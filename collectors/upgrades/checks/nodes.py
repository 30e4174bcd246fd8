"""This check finds nodes that are not ready, or are cordoned."""

from collections.abc import Iterator
from dataclasses import replace

from collectors.formats.decoding import Object, dig
from collectors.formats.formatting import counted
from collectors.formats.labels import labels_of
from collectors.objects.conditions import condition
from collectors.objects.kinds import NODE, POOL
from collectors.upgrades.check import Check
from collectors.upgrades.checks.pools import is_rolling_out
from collectors.upgrades.facts import Facts
from collectors.upgrades.obstacles import Obstacle, Result, Rule
from collectors.upgrades.route import Route

_REPAIR = "Repair the node, or remove it from the cluster."
_ROLES = {"node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"}

NOT_READY = Rule("node-not-ready", Result.WARN, "A node is not ready", _REPAIR)
CONTROL_PLANE = Rule(
    "control-plane-not-ready", Result.BLOCK, "A control-plane node is not ready", _REPAIR
)
CORDONED = Rule(
    "node-cordoned", Result.WARN, "A node is cordoned", "Finish the work on it, and uncordon it."
)
UNREPORTED = Rule(
    "node-unreported",
    Result.UNKNOWN,
    "A node doesn't say whether it is ready",
    "Check that the node has joined. For a snapshot, read its files again.",
)


def is_control_plane(node: Object) -> bool:
    return not _ROLES.isdisjoint(labels_of(node))


def find(facts: Facts, route: Route) -> Iterator[Obstacle]:
    """On OpenShift, the `pools` check says whether such nodes hold their pool up."""
    # A rollout drains and reboots each node in turn. The health subject reports any that stay down.
    is_routine = any(map(is_rolling_out, facts.items(POOL)))
    not_ready, cordoned = (replace(it, is_routine=is_routine) for it in (NOT_READY, CORDONED))
    for node in facts.items(NODE):
        ready = condition(node, "Ready")
        message = f"Ready={ready.status}: {ready.explanation}"
        if not ready.status:
            yield UNREPORTED.on(node, "The Node has no Ready condition.")
        elif ready.status != "True" and is_control_plane(node) and not facts.is_openshift:
            yield CONTROL_PLANE.on(node, f"kubeadm refuses to upgrade. {message}")
        elif ready.status != "True":
            yield not_ready.on(node, f"It can take no pods from a drained node. {message}")
        if dig(node, "spec", "unschedulable") is True:
            yield cordoned.on(node, "It can take no pods from a drained node.")


def evidence(facts: Facts, route: Route) -> str:
    count = len(facts.items(NODE))
    if not count:
        return "The cluster has no nodes."
    return f"It has {counted(count, 'node')}. Each is ready and none is cordoned."


CHECK = Check("nodes", "Nodes", find, evidence, needs=[NODE])

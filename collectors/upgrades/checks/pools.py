"""This check finds the machine config pools that could not roll an update out to their nodes."""

from collections.abc import Iterator

from collectors.formats.decoding import Object, dig, number_at, objects_at
from collectors.formats.formatting import counted
from collectors.kubelet.pools.pool import parse_pool
from collectors.objects.conditions import condition
from collectors.objects.kinds import POOL
from collectors.upgrades.check import Check
from collectors.upgrades.facts import Facts
from collectors.upgrades.kinds import HEALTH_CHECK
from collectors.upgrades.obstacles import Obstacle, Result, Rule
from collectors.upgrades.route import Route

PAUSED_ANNOTATION = "cluster.x-k8s.io/paused"
_REQUIRED_LABEL = "operator.machineconfiguration.openshift.io/required-for-upgrade"

DEGRADED = Rule(
    "pool-degraded",
    Result.BLOCK,
    "Pool {object} is degraded",
    "Mend the node or the config that the message names.",
)
REQUIRED_PAUSED = Rule(
    "required-pool-paused", Result.BLOCK, "Required pool {object} is paused", "Unpause it."
)
PAUSED = Rule(
    "pool-paused",
    Result.WARN,
    "Pool {object} is paused",
    "Unpause it, now or after the control plane, as on a route from EUS to EUS.",
)
FULL = Rule(
    "pool-at-max-unavailable",
    Result.BLOCK,
    "Pool {object} may take no more nodes down",
    "Uncordon or repair its nodes, or raise its `maxUnavailable`.",
)
UPDATING = Rule(
    *("pool-updating", Result.WARN, "Pool {object} is updating", "Wait for it to finish."),
    is_routine=True,
)
UNREPORTED = Rule(
    "pool-unreported",
    Result.UNKNOWN,
    "Pool {object} doesn't say how it is",
    "Check the machine-config operator. For a snapshot, add the pool as the cluster has it.",
)
HEALTH_CHECK_ON = Rule(
    "health-check-on",
    Result.WARN,
    "MachineHealthCheck {object} isn't paused",
    f"Give it the annotation `{PAUSED_ANNOTATION}` until the upgrade is over.",
    is_routine=True,
)


def find(facts: Facts, route: Route) -> Iterator[Obstacle]:
    for item in facts.items(POOL):
        yield from _of_pool(item)
    for item in facts.items(HEALTH_CHECK):
        is_paused = dig(item, "metadata", "annotations", PAUSED_ANNOTATION) is not None
        watched = {
            it.get("type") == "Ready" for it in objects_at(item, "spec", "unhealthyConditions")
        }
        if True in watched and not is_paused:
            yield HEALTH_CHECK_ON.on(item, "It may replace a node that is only rebooting.")


def is_rolling_out(pool: Object) -> bool:
    """A rollout takes nodes down by itself. A pool with only an unready node says Updating too."""
    machines, updated = (
        number_at(pool, "status", it) for it in ("machineCount", "updatedMachineCount")
    )
    return condition(pool, "Updating").status == "True" and updated < machines


def _of_pool(item: Object) -> Iterator[Obstacle]:
    pool = parse_pool(item)
    machines, updated, unavailable = (
        number_at(item, "status", key)
        for key in ("machineCount", "updatedMachineCount", "unavailableMachineCount")
    )
    is_updating = condition(item, "Updating").status == "True"
    if not objects_at(item, "status", "conditions") and pool.rollout.machines is None:
        yield UNREPORTED.on(item, "It has no status.")
    if pool.rollout.state == "degraded":
        yield DEGRADED.on(item, pool.rollout.message or "No reason is given.")
    if dig(item, "spec", "paused") is True:
        if _REQUIRED_LABEL in pool.labels or pool.is_control_plane:
            yield REQUIRED_PAUSED.on(item, "An update waits for this pool, and would never finish.")
        elif pool.rollout.machines != 0:
            yield PAUSED.on(item, f"An update leaves its {counted(machines, 'node')} behind.")
    elif unavailable >= (most := pool.at_a_time(machines)) and not is_rolling_out(item):
        down = f"{unavailable:,} of its {counted(machines, 'node')} can't take pods"
        yield FULL.on(item, f"{down}, and it allows {most:,}, so it would update none.")
    elif is_updating and pool.rollout.state != "degraded":
        yield UPDATING.on(item, f"It has updated {updated:,} of {counted(machines, 'node')}.")


def exemption(facts: Facts, route: Route) -> str:
    has_none = facts.objects[POOL].is_polled and not facts.items(POOL)
    return "The cluster has no pools, as with a hosted control plane." * has_none


def evidence(facts: Facts, route: Route) -> str:
    pools = counted(len(facts.items(POOL)), "pool")
    return f"It has {pools}. None is degraded, paused, updating or short of nodes."


CHECK = Check(
    *("pools", "Machine config pools", find, evidence),
    needs=[POOL],
    only_openshift=True,
    exemption=exemption,
)

"""These checks find what is wrong with a cluster now."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from django.utils.http import urlencode

from collectors.formats.decoding import Object, dig, parse_time
from collectors.formats.formatting import listed
from collectors.health import nodes
from collectors.health.parts import Parts, name_of
from collectors.health.progress import Progress
from collectors.health.sources import SOURCE_OF
from collectors.objects.conditions import Condition, condition
from collectors.objects.kinds import CLUSTER_VERSION, NODE, POOL, Kind
from collectors.subjects.judgement import Problem, Severity
from collectors.upgrades.kinds import OPERATOR

STALLED, NOT_READY = "update-stalled", "node-not-ready"
# A new node's kubelet says this until the network plugin's pod has started on it.
_AWAITS_NETWORK = "NetworkPluginNotReady"
# A node that is new, or is taking a new config, may be down for this long before that is a fault.
START_TAKES = timedelta(minutes=20)


class Check(NamedTuple):
    """An object fails this check if one of these conditions has one of these statuses."""

    name: str
    kind: Kind
    conditions: tuple[str, ...]
    statuses: tuple[str, ...]
    severity: Severity
    title: str
    fix: str


_ERROR, _WARNING = Severity.ERROR, Severity.WARNING
_SEE_OPERATOR = "Read `oc describe clusteroperator {name}`, and the logs of the pods that it names."
CHECKS = [
    Check(
        *("version-failing", CLUSTER_VERSION, ("Failing",), ("True",), _ERROR),
        "The cluster can't reach its version",
        "Mend the operator that the message names. `oc adm upgrade` shows the same.",
    ),
    Check(
        *("operator-unavailable", OPERATOR, ("Available",), ("False",), _ERROR),
        "Operator {name} is unavailable",
        _SEE_OPERATOR,
    ),
    Check(
        *("operator-degraded", OPERATOR, ("Degraded",), ("True",), _WARNING),
        "Operator {name} is degraded",
        _SEE_OPERATOR,
    ),
    Check(
        *("pool-degraded", POOL, ("NodeDegraded", "RenderDegraded", "Degraded"), ("True",), _ERROR),
        "Pool {name} is degraded",
        "Read `oc describe machineconfigpool {name}`. Mend the config, or what holds the drain up.",
    ),
    Check(
        *(NOT_READY, NODE, ("Ready",), ("False", "Unknown"), _ERROR),
        "A node is not ready",
        "Check the machine and its kubelet's log, or remove the node from the cluster.",
    ),
    *(
        Check(
            *("node-pressure", NODE, (name,), ("True",), _WARNING),
            f"A node {lack}",
            "Read `kubectl describe node {name}`, and move or limit the pods that use it up.",
        )
        for name, lack in nodes.PRESSURES.items()
    ),
]


def condition_problems(parts: Parts) -> Iterator[Problem]:
    for check in CHECKS:
        for item in parts.items(check.kind):
            found = (condition(item, name) for name in check.conditions)
            if failed := next((it for it in found if it.status in check.statuses), None):
                ends = due_ready_at(item) if check.name == NOT_READY else None
                if not ends or ends <= parts.cluster.now():
                    yield _problem(parts, check, name_of(item), failed)


def is_decided(parts: Parts, problem: Problem) -> bool:
    """A finding closes if its object is known to be gone, or says that the condition is over."""
    check = next((it for it in CHECKS if it.name == problem.check), None)
    if check is None:
        return not parts.unread
    item = next((it for it in parts.items(check.kind) if name_of(it) == problem.name), None)
    if item is None:
        return parts.objects[check.kind].is_polled
    over = {"True", "False"} - set(check.statuses)
    names = [problem.key] if problem.key else check.conditions
    return any(condition(item, name).status in over for name in names)


def due_ready_at(node: Object) -> datetime | None:
    """Return the time until which a node that is down counts as starting, and not as failed."""
    ready = condition(node, "Ready")
    if ready.status == "True":
        return None
    if nodes.is_updating(node):
        return ready.since and ready.since + START_TAKES
    joined = parse_time(dig(node, "metadata", "creationTimestamp"))
    return joined + START_TAKES if joined and _AWAITS_NETWORK in ready.message else None


def stall_problem(parts: Parts, progress: Progress) -> Problem:
    waits = listed([f"{wait.kind} {wait.name}" for wait in progress.waits], 5)
    return Problem(
        *(STALLED, CLUSTER_VERSION.name, "", "version"),
        severity=_WARNING,
        title="An update has stalled",
        message=f"{progress.update.title} has finished no step since "
        f"{progress.last_step:%Y-%m-%d %H:%M} UTC.{f' It waits for {waits}.' * bool(waits)}",
        fix="Mend what it waits for. The timeline shows the update's steps.",
        url=_timeline(parts),
        since=progress.stalls_at,
    )


def _problem(parts: Parts, check: Check, name: str, failed: Condition) -> Problem:
    is_one_of_several = check.conditions[0] in nodes.PRESSURES
    return Problem(
        *(check.name, check.kind.name, "", name),
        key=check.conditions[0] if is_one_of_several else "",
        severity=check.severity,
        title=check.title.format(name=name),
        message=failed.explanation,
        fix=check.fix.format(name=name),
        url=_timeline(parts, kind=check.kind.name, name=name),
        since=failed.since,
        sources=[SOURCE_OF[check.kind]],
    )


def _timeline(parts: Parts, **filters: str) -> str:
    return f"/timeline/?{urlencode({'cluster': parts.cluster.name, **filters})}"

"""This tells how far a running update has come, what it waits for, and for how long."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Max, Q

from collectors.clusters.models import Cluster
from collectors.clusters.trust import Level, trust_in
from collectors.fields import NEVER
from collectors.findings.models import LONG_AGO, Lane
from collectors.health import nodes
from collectors.health.parts import Parts, name_of
from collectors.health.sources import SOURCE_OF
from collectors.health.states import BOOT, CONFIG, CORDONED, UPDATING, VERSION, operator_version
from collectors.health.updates import Update, updates_in
from collectors.objects.conditions import condition
from collectors.objects.kinds import CLUSTER_VERSION, NODE, POOL
from collectors.upgrades.kinds import OPERATOR

# The machine-config operator itself gives up on one node's drain after this long.
STALLED_AFTER = timedelta(hours=1)
_STEPS = (
    Q(what__in=[VERSION, CONFIG, BOOT])
    | Q(what__in=["Progressing", UPDATING], after="False")
    # A first reading dates a node's reboot only by the time at which it became ready again.
    | Q(what="Ready", after="True", before=None)
)


class Wait(NamedTuple):
    """This is an object that an update waits for. `since` is None if that wasn't seen."""

    kind: str
    name: str
    since: datetime | None
    why: str


@dataclass(frozen=True)
class Progress:
    update: Update
    operators: int
    operators_updated: int
    waits: list[Wait]
    # An operator, a pool or a node last finished a step at this time.
    last_step: datetime
    # The operators, pools and nodes are all known up to this time.
    seen_until: datetime

    @property
    def is_stalled(self) -> bool:
        """Only time that was seen counts, so an update doesn't stall because polls have stopped."""
        return self.stalls_at is not None and self.stalls_at <= self.seen_until

    @property
    def stalls_at(self) -> datetime | None:
        """An update can be called stalled only if the operators were read."""
        return self.last_step + STALLED_AFTER if self.operators else None


def progress_of(parts: Parts) -> Progress | None:
    """Return the running update. After its ClusterVersion is done, it may still wait for pools."""
    update = next(iter(updates_in(next(iter(parts.items(CLUSTER_VERSION)), {}))), None)
    if update is None:
        return None
    pools = [it for it in _pool_waits(parts) if _belongs_to(it, update)]
    if update.ended and not pools:
        return None
    operators = parts.items(OPERATOR)
    changes = parts.cluster.changes.filter(time__gte=update.began, is_transition=True)
    steps = changes.filter(_STEPS, lane__in=[Lane.OPERATORS, Lane.POOLS, Lane.NODES])
    return Progress(
        update,
        len(operators),
        sum(operator_version(operator) == update.version for operator in operators),
        [*([] if update.ended else _operator_waits(parts, update)), *pools, *_node_waits(parts)],
        steps.aggregate(last=Max("time"))["last"] or update.began,
        _seen_until(parts.cluster),
    )


def _seen_until(cluster: Cluster) -> datetime:
    doubts = trust_in(cluster, [SOURCE_OF[kind] for kind in (OPERATOR, POOL, NODE)]).doubts
    times = (it.last_read or LONG_AGO for it in doubts if it.level >= Level.STALE)
    return min(times, default=cluster.now())


def _belongs_to(pool: Wait, update: Update) -> bool:
    """A rollout that began after the update had ended is for some other config."""
    return not update.ended or (
        pool.since is not None and update.began <= pool.since <= update.ended
    )


def _operator_waits(parts: Parts, update: Update) -> Iterator[Wait]:
    """An operator that is old but well and idle hasn't had its turn, so it holds nothing up."""
    signs = ("Available", "False"), ("Degraded", "True"), ("Progressing", "True")
    for operator in parts.items(OPERATOR):
        is_old = operator_version(operator) != update.version
        for name, status in signs if is_old else signs[:2]:
            if (found := condition(operator, name)).status == status:
                since = found.since and max(found.since, update.began)
                why = f"{name}={status}: {found.explanation}"
                yield Wait(OPERATOR.name, name_of(operator), since, why)
                break


def _pool_waits(parts: Parts) -> Iterator[Wait]:
    for item, pool in zip(parts.items(POOL), parts.pools, strict=True):
        if (updating := condition(item, UPDATING)).status == "True":
            rollout = pool.rollout
            why = f"{rollout.updated or 0} of {rollout.machines or 0} nodes are updated."
            yield Wait(POOL.name, pool.name, updating.since, f"{why} {rollout.message}".strip())


def _node_waits(parts: Parts) -> Iterator[Wait]:
    seen = parts.cluster.changes.filter(
        until=NEVER,
        lane=Lane.NODES,
        what__in=[UPDATING, CORDONED],
        after="True",
        is_transition=True,
    )
    began = dict(seen.order_by("-time").values_list("name", "time"))
    for node in filter(nodes.is_updating, parts.items(NODE)):
        if condition(node, "Ready").status != "True":
            why = "It is not ready, as while it reboots."
        else:
            why = "It is being drained." if nodes.is_cordoned(node) else "It is taking the config."
        yield Wait(NODE.name, name_of(node), began.get(name_of(node)), why)

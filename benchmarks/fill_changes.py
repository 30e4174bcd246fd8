"""This fills a database with a million changes: 5,000 in 29 days on each of 200 clusters."""

from collections.abc import Iterator
from datetime import timedelta
from random import Random

from django.db import transaction
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.fields import NEVER, digest
from collectors.findings.assessing import assess_due
from collectors.findings.changes.moments import insert_changes
from collectors.findings.models import Change, ChangeTone, Lane

CLUSTERS, SPAN = 200, timedelta(days=29)
# Each lane has a kind, a number of objects and of their turns, and its bad and good states.
LANES = {
    Lane.OPERATORS: ("ClusterOperator", 35, 20, "Degraded", "True", "False"),
    Lane.POOLS: ("MachineConfigPool", 5, 20, "Updating", "True", "False"),
    Lane.NODES: ("Node", 120, 10, "Ready", "Unknown", "True"),
    Lane.CONTAINERS: ("Pod", 500, 2, "app", "OOMKilled", "Error"),
    Lane.POLICIES: ("Policy", 60, 10, "settings", "NonCompliant", "Compliant"),
    Lane.WARNINGS: ("Pod", 200, 2, "BackOff", "new", "burst"),
    Lane.FINDINGS: ("Node", 100, 10, "node-not-ready", "open", "closed"),
}
MOMENTS = Lane.CONTAINERS, Lane.POLICIES, Lane.WARNINGS


def changes_of(cluster: Cluster) -> Iterator[Change]:
    chance, now = Random(cluster.name), timezone.now()
    for lane, (kind, objects, turns, what, *states) in LANES.items():
        for number in range(objects):
            name = f"{kind.lower()}-{number}-{chance.getrandbits(40):x}.eu-west-1.compute.internal"
            times = sorted(now - SPAN * chance.random() for _ in range(turns))
            for turn, (time, until) in enumerate(zip(times, [*times[1:], NEVER], strict=True)):
                yield Change(
                    series=digest(cluster.pk, lane, name),
                    time=time,
                    until=time if lane in MOMENTS else until,
                    reported_at=time,
                    lane=lane,
                    kind=kind,
                    namespace="shop" * (kind == "Pod"),
                    name=name,
                    what=what,
                    before=states[1 - turn % 2],
                    after=states[turn % 2],
                    tone=ChangeTone.OK if turn % 2 else ChangeTone.BAD,
                    message="The deployment has 1 of 2 replicas available. " * chance.randint(1, 8),
                )


def fill() -> None:
    for index in range(CLUSTERS):
        with transaction.atomic():
            made = Cluster.objects.create(name=f"cluster-{index}", paused=True)
            insert_changes(made, sorted(changes_of(made), key=lambda change: change.time))
    assess_due(Cluster.objects.all())

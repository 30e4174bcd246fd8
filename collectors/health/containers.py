"""This reads the failed containers from a Pod's status."""

from collections.abc import Iterator
from datetime import datetime

from collectors.clusters.models import Cluster
from collectors.fields import digest
from collectors.findings.models import Change, ChangeTone, Lane
from collectors.formats.decoding import Object, dig, number_at, objects_at, parse_time, text_at
from collectors.upgrades.kinds import POD

OOM_KILLED = "OOMKilled"


def exits_of(cluster: Cluster, pod: Object) -> Iterator[Change]:
    """A container's termination message is left out, as it can quote the container's log."""
    namespace, name = POD.key_of(pod)
    for container, time, ending in _failures(pod) if name else ():
        reason = text_at(ending, "reason") or "Error"
        yield Change(
            series=digest(cluster.pk, Lane.CONTAINERS, namespace, name, container),
            time=time,
            until=time,
            lane=Lane.CONTAINERS,
            kind=POD.name,
            namespace=namespace,
            name=name,
            what=container,
            after=reason,
            message=f"It ended with exit code {number_at(ending, 'exitCode')}.",
            tone=ChangeTone.BAD if reason == OOM_KILLED else ChangeTone.WARN,
            node=text_at(pod, "spec", "nodeName"),
        )


def newest_exit(pod: Object) -> datetime | None:
    return max((time for _, time, _ in _failures(pod)), default=None)


def _failures(pod: Object) -> Iterator[tuple[str, datetime, Object]]:
    """A container that the kubelet lost track of has no times, and so no place on a timeline."""
    for group in ("initContainerStatuses", "containerStatuses"):
        for status in objects_at(pod, "status", group):
            for state in ("lastState", "state"):
                ending = dig(status, state, "terminated")
                if number_at(ending, "exitCode") or text_at(ending, "reason") == OOM_KILLED:
                    times = (parse_time(ending.get(key)) for key in ("finishedAt", "startedAt"))
                    if time := next(filter(None, times), None):
                        yield text_at(status, "name"), time, ending

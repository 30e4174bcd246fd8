"""Times at which a stored status proves nothing, because nobody could have heard of a change."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from collectors.clusters.models import Cluster
from collectors.policies.models import Availability
from collectors.policies.records import Origin
from collectors.policies.states import State
from collectors.policies.timeline import Stretch
from collectors.policies.tracker import BEGINNING

SOURCES: dict[str, str] = {
    Origin.POLICY: "policies",
    Origin.SUBSCRIPTION: "subscriptions",
    Origin.REPORT: "policyreports",
    Origin.CONSTRAINT: "constraints",
}


class Silence:
    """Takes clusters that were fetched `with_sources`."""

    def __init__(self, clusters: Iterable[Cluster]) -> None:
        pks = []
        # By cluster and origin: when a source that is failing or has stopped was last read.
        self.unread: dict[tuple[int, str], datetime] = {}
        for cluster in clusters:
            pks.append(cluster.pk)
            for origin, name in SOURCES.items():
                source = cluster.statuses.get(name)
                if source and (source.state.is_failure or source.is_overdue):
                    self.unread[cluster.pk, origin] = source.last_success or BEGINNING
        self._outages: defaultdict[tuple[int, str], list[Stretch]] = defaultdict(list)
        changes = Availability.objects.filter(cluster__in=pks).order_by("since", "-available")
        for hub, name, since, available in changes.values_list(
            "cluster", "name", "since", "available"
        ):
            outages, is_out = self._outages[hub, name], self.unavailable_since(hub, name)
            if available and is_out:
                outages[-1] = outages[-1]._replace(end=since)
            elif not available and not is_out:
                outages.append(Stretch(since, None, State.UNKNOWN))

    def outages(self, hub: int, managed_cluster: str) -> list[Stretch]:
        return self._outages.get((hub, managed_cluster), [])

    def unavailable_since(self, hub: int, managed_cluster: str) -> datetime | None:
        outages = self.outages(hub, managed_cluster)
        return outages[-1].start if outages and not outages[-1].end else None

    def state(self, cluster: int, origin: str, managed_cluster: str, reported: str) -> str:
        """A violation that can't be rechecked still stands; compliance doesn't."""
        unread = reported == State.COMPLIANT and (cluster, origin) in self.unread
        return (
            State.UNKNOWN
            if unread or self.unavailable_since(cluster, managed_cluster)
            else reported
        )

"""This module finds the times in which a policy could have changed without being seen."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime

from collectors.clusters.models import Cluster
from collectors.clusters.trust import Trust, trust_in
from collectors.policies.models import Availability
from collectors.policies.records import BEGINNING, SOURCE_OF
from collectors.policies.states import State
from collectors.policies.timeline import Stretch
from collectors.storage.bulk import ids_in


def trust_in_origin(cluster: Cluster, origin: str) -> Trust:
    """Say how far the stored state of one of the cluster's objects can be trusted."""
    return trust_in(cluster, [SOURCE_OF[origin]], whole_cluster=False)


def unread_since(cluster: Cluster, origin: str) -> datetime | None:
    """Return when objects of this origin were last read, or None if they can be trusted now."""
    if trust_in_origin(cluster, origin).is_complete:
        return None
    status = cluster.statuses.get(SOURCE_OF[origin])
    return (status and status.last_success) or BEGINNING


class Outages:
    """This holds the periods in which managed clusters were unavailable to their hubs."""

    def __init__(self, places: Collection[tuple[int, str]]) -> None:
        """Each place is the id of a hub and the name of a managed cluster."""
        self._outages: defaultdict[tuple[int, str], list[Stretch]] = defaultdict(list)
        hubs, names = {hub for hub, _ in places}, {name for _, name in places}
        changes = Availability.objects.filter(cluster__in=ids_in(hubs), name__in=names)
        for hub, name, since, available in changes.order_by("since", "-available").values_list(
            "cluster", "name", "since", "available"
        ):
            outages, is_out = self._outages[hub, name], self.unavailable_since(hub, name)
            if available and is_out:
                outages[-1] = outages[-1]._replace(end=since)
            elif not available and not is_out:
                outages.append(Stretch(since, None, State.UNKNOWN))

    def of(self, hub: int, managed_cluster: str) -> list[Stretch]:
        return self._outages.get((hub, managed_cluster), [])

    def unavailable_since(self, hub: int, managed_cluster: str) -> datetime | None:
        outages = self.of(hub, managed_cluster)
        return outages[-1].start if outages and not outages[-1].end else None

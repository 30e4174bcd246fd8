"""This finds the times for which a whole cluster's evidence is missing, whatever a policy says."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from django.db.models import Min, Q

from collectors.clusters.models import Cluster, Gap
from collectors.clusters.trust import trust_in
from collectors.fields import to_micros
from collectors.policies.blind_spots import Outages
from collectors.policies.models import Availability, Downtime
from collectors.policies.records import BEGINNING, SOURCE_OF, Origin
from collectors.policies.sources import MISSED
from collectors.storage.bulk import ids_in
from dashboard.policies.report.scope import Scope
from dashboard.policies.report.stretches import FOREVER, Standing, Stretch

AVAILABILITY = "managedclusters"

# A place is the id of the cluster that was read, and the name of the managed cluster or "".
Place = tuple[int, str]


def stretch(start: datetime, end: datetime | None, standing: Standing) -> Stretch:
    return to_micros(start), to_micros(end) if end else FOREVER, standing


class ClusterGaps:
    def __init__(self, scope: Scope, places: set[Place]) -> None:
        self._scope, self._outages = scope, Outages(places)
        ids = ids_in({cluster for cluster, _ in places})
        touching = Q(cluster__in=ids, end__gt=scope.since, start__lt=scope.until)
        # A template's own spans tell which of its changes were missed, so those gaps are left out.
        rewritten = Gap.objects.filter(source__in=[*SOURCE_OF.values()]).exclude(reason=MISSED)
        self._recorded: defaultdict[tuple[int, str], list[Stretch]] = defaultdict(list)
        for rows, why in (Downtime.objects, Standing.DOWNTIME), (rewritten, Standing.REWRITTEN):
            columns = rows.filter(touching).values_list("cluster", "source", "start", "end")
            for cluster, source, start, end in columns:
                self._recorded[cluster, source].append(stretch(start, end, why))
        changes = Availability.objects.filter(cluster__in=ids).values_list("cluster", "name")
        self._first_known = {(hub, name): it for hub, name, it in changes.annotate(Min("since"))}
        self._found: dict[tuple[Place, str], list[Stretch]] = {}

    def at(self, place: Place, origin: str) -> list[Stretch]:
        if (place, origin) not in self._found:
            cluster = self._scope.clusters[place[0]]
            on_hub = self._of_managed_cluster(cluster, place[1]) if place[1] else ()
            self._found[place, origin] = [*self._of_source(cluster, origin), *on_hub]
        return self._found[place, origin]

    def _of_source(self, cluster: Cluster, origin: str) -> Iterator[Stretch]:
        yield stretch(BEGINNING, self._scope.kept_since(cluster), Standing.RETENTION)
        yield from self._recorded[cluster.pk, SOURCE_OF[origin]]
        if origin != Origin.POLICY and not cluster.is_snapshot:
            yield stretch(BEGINNING, cluster.created_at, Standing.NOT_REGISTERED)

    def _of_managed_cluster(self, hub: Cluster, name: str) -> Iterator[Stretch]:
        for start, end, _ in self._outages.of(hub.pk, name):
            yield stretch(start, end, Standing.UNAVAILABLE)
        # An outage that began and ended while the hub wasn't polled leaves no trace.
        yield from self._recorded[hub.pk, AVAILABILITY]
        if first_known := self._first_known.get((hub.pk, name)):
            yield stretch(BEGINNING, first_known, Standing.AVAILABILITY_UNKNOWN)
        if not hub.is_snapshot and not trust_in(hub, [AVAILABILITY]).is_complete:
            status = hub.statuses.get(AVAILABILITY)
            last_read = (status and status.last_success) or BEGINNING
            yield stretch(last_read, None, Standing.AVAILABILITY_UNKNOWN)

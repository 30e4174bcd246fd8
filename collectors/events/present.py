"""This module finds the time that counts as "now" for the events of a live cluster or snapshot."""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.db.models import OuterRef, Subquery

from collectors.clusters.models import Cluster
from collectors.events.models import Event
from collectors.storage.bulk import ids_in

# A capture that ends within this time of its newest event is taken to have held those events.
SAME_CAPTURE = timedelta(minutes=10)


def presents_of(clusters: Collection[Cluster]) -> dict[int, datetime]:
    """Return, by cluster id, the time that "the last hour" counts back from.

    Any later file, such as an audit log, moves a snapshot's time, but brings no later events.
    """
    presents = {cluster.pk: cluster.now() for cluster in clusters}
    if snapshots := [cluster.pk for cluster in clusters if cluster.is_snapshot]:
        times = Event.objects.filter(cluster=OuterRef("pk")).order_by("-last_seen")
        rows = Cluster.objects.filter(pk__in=ids_in(snapshots))
        for pk, newest in rows.values_list("pk", Subquery(times.values("last_seen")[:1])):
            if newest and presents[pk] - newest > SAME_CAPTURE:
                presents[pk] = newest
    return presents

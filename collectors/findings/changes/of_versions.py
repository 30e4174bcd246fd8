"""This records that a cluster's API server gives another version."""

from datetime import datetime, timedelta

from django.db.models import Q

from collectors.clusters.models import Cluster
from collectors.fields import digest
from collectors.findings.changes.moments import insert_changes
from collectors.findings.models import Change, Lane

# During an upgrade, old and new replicas may answer by turns for this long.
BY_TURNS = timedelta(hours=6)


def record_server_version(cluster: Cluster, before: str, after: str, time: datetime) -> None:
    series = digest(cluster.pk, Lane.VERSION, "server")
    lately = Change.objects.filter(series=series, until__gte=time - BY_TURNS)
    if not lately.filter(Q(before=after) | Q(after=after)).exists():
        about = {"lane": Lane.VERSION, "kind": "Cluster", "name": cluster.name, "what": "version"}
        change = Change(series=series, time=time, until=time, before=before, after=after, **about)
        change.message = "The API server's version changed."
        insert_changes(cluster, [change])

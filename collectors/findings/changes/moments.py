"""This records changes that don't depend on an earlier state, such as a container's exit."""

from collections.abc import Iterable, Sequence

from collectors.clusters.models import Cluster
from collectors.fields import NEVER
from collectors.findings.models import MAX_MESSAGE, Change
from collectors.storage import bulk


def record_moments(cluster: Cluster, changes: Sequence[Change]) -> list[Change]:
    """Store and return those that are new. Call it in a transaction, with the cluster locked.

    A change is known by its series and time. It may have an `until`, as an update or an alert
    does. A later `until` then replaces an earlier one, and any end replaces `NEVER`.
    """
    if not changes:
        return []
    series, oldest = {it.series for it in changes}, min(it.time for it in changes)
    stored = Change.objects.filter(series__in=bulk.ids_in(series), until__gte=oldest)
    rows = stored.values_list("cluster", "series", "time", "pk", "until")
    known = {(row[1], row[2]): row[3:] for row in rows if row[0] == cluster.pk}
    new = {}
    for change in changes:
        key = change.series, change.time
        if key not in known:
            new[key] = change
            continue
        pk, until = known[key]
        if change.until not in (until, NEVER) and (until == NEVER or until < change.until):
            Change.objects.filter(pk=pk).update(until=change.until)
    insert_changes(cluster, new.values())
    return list(new.values())


def insert_changes(cluster: Cluster, changes: Iterable[Change]) -> None:
    """Store changes that are known to be new. Those of one time keep the order given."""
    rows = list(changes)
    for change in rows:
        change.cluster_id, change.message = cluster.pk, change.message[:MAX_MESSAGE]
        change.lane, change.tone = str(change.lane), int(change.tone)
    bulk.add(Change, rows)

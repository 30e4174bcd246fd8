"""Retention deletes closed findings and past changes. What still holds is kept, however old."""

from datetime import datetime

from collectors.clusters.models import Cluster
from collectors.storage.deleting import delete_batch


def prune_findings(cluster: Cluster, cutoff: datetime) -> int:
    findings, changes = (it.filter(until__lt=cutoff) for it in (cluster.findings, cluster.changes))
    return delete_batch(findings) + delete_batch(changes)

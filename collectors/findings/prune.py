"""Retention deletes closed findings. One that is open is kept, however old it is."""

from datetime import datetime

from collectors.clusters.models import Cluster
from collectors.storage.deleting import delete_batch


def prune_findings(cluster: Cluster, cutoff: datetime) -> int:
    return delete_batch(cluster.findings.filter(until__lt=cutoff))

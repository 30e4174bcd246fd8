"""Retention deletes a cluster's old gaps and upgrades."""

from datetime import datetime

from collectors.clusters.models import Cluster
from collectors.storage.deleting import delete_batch


def prune_gaps_and_upgrades(cluster: Cluster, cutoff: datetime) -> int:
    gaps, upgrades = cluster.gaps.filter(end__lt=cutoff), cluster.upgrades.filter(at__lt=cutoff)
    return delete_batch(gaps) + delete_batch(upgrades)

"""This module says whether a cluster is available, as far as its hub can be believed now."""

from collectors.clusters.models import Cluster
from collectors.clusters.trust import HUB_CLUSTERS, ON_HUB, trust_in


def availability_of(cluster: Cluster) -> bool | None:
    """Return None if the hub doesn't know, or is too long unread for good news to stand.

    The cluster comes from `with_sources`.
    """
    if not cluster.available:
        return cluster.available
    source = ON_HUB + HUB_CLUSTERS if cluster.hub_id else HUB_CLUSTERS
    return trust_in(cluster, [source]).is_complete or None

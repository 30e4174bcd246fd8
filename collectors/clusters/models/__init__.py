from collectors.clusters.models.cluster import Cluster, ClusterQuerySet, Gap, Upgrade
from collectors.clusters.models.schedule import ConnectionTest, Source, State, Upkeep

__all__ = [
    "Cluster",
    "ClusterQuerySet",
    "ConnectionTest",
    "Gap",
    "Source",
    "State",
    "Upgrade",
    "Upkeep",
]

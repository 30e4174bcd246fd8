from collectors.clusters.models.cluster import Cluster, ClusterQuerySet, Gap, Upgrade
from collectors.clusters.models.pulse import Pulse
from collectors.clusters.models.schedule import ConnectionTest, Source, State, Upkeep

__all__ = [
    "Cluster",
    "ClusterQuerySet",
    "ConnectionTest",
    "Gap",
    "Pulse",
    "Source",
    "State",
    "Upgrade",
    "Upkeep",
]

from collectors.clusters.models.cluster import Cluster, ClusterQuerySet, Gap, Upgrade
from collectors.clusters.models.health import Health, State
from collectors.clusters.models.pulse import Pulse
from collectors.clusters.models.schedule import ConnectionTest, Source, Upkeep

__all__ = [
    "Cluster",
    "ClusterQuerySet",
    "ConnectionTest",
    "Gap",
    "Health",
    "Pulse",
    "Source",
    "State",
    "Upgrade",
    "Upkeep",
]

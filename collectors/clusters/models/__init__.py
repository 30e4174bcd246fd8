"""This package holds the models of clusters and their sources."""

from collectors.clusters.models.cluster import Cluster, ClusterQuerySet
from collectors.clusters.models.connection_test import ConnectionTest
from collectors.clusters.models.history import Gap, Upgrade
from collectors.clusters.models.incomplete_read import IncompleteRead
from collectors.clusters.models.source import Source, SourceQuerySet
from collectors.clusters.models.status import SourceStatus, State
from collectors.clusters.models.upkeep import Upkeep
from collectors.clusters.models.visit import Visit
from collectors.jobs.heartbeat import Heartbeat

__all__ = [
    "Cluster",
    "ClusterQuerySet",
    "ConnectionTest",
    "Gap",
    "Heartbeat",
    "IncompleteRead",
    "Source",
    "SourceQuerySet",
    "SourceStatus",
    "State",
    "Upgrade",
    "Upkeep",
    "Visit",
]

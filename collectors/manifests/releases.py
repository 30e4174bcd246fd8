"""This gives a cluster's release in the form that the checkers take."""

from collectors.clusters.models import Cluster
from collectors.formats.releases import InOpenShift, Minor


def release_of(cluster: Cluster) -> Minor | None:
    minor = cluster.api_minor
    return InOpenShift(*minor) if minor and cluster.openshift_version else minor

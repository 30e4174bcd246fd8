"""These rules say how collection is going on a cluster that its hub discovered."""

from collections.abc import Iterator

from collectors.clusters.models import Cluster, State
from collectors.clusters.trust import HUB_CLUSTERS, NOT_CONNECTED, ON_HUB
from collectors.hubs.blame import SHARED_FAILURES
from collectors.hubs.models import member_of
from collectors.subjects.judgement import Problem, Severity
from collectors.subjects.summary import Summary, Tone

UNAVAILABLE = "unavailable"

# On such a cluster, these take the place of the usual fixes.
FIXES = {
    State.UNREACHABLE: "Check the cluster-proxy add-on on the cluster, and its API server.",
    State.UNAUTHORIZED: "Check the conditions of its ManagedServiceAccount, on the hub.",
    State.FORBIDDEN: "Apply deploy/hub/policy.yaml on the hub, which gives each cluster the role.",
}


def is_unavailable(cluster: Cluster) -> bool:
    member = member_of(cluster)
    return member is not None and member.is_unavailable


def summary_of(cluster: Cluster) -> Summary | None:
    """Return None if the cluster's own sources tell how it is going."""
    url, member = cluster.get_absolute_url(), member_of(cluster)
    if cluster.paused:
        return Summary(Tone.UNKNOWN, "Left its hub", url) if member and member.has_left else None
    if is_unavailable(cluster):
        return Summary(Tone.BAD, "Unavailable", url, "Its hub says so")
    return Summary(Tone.UNKNOWN, NOT_CONNECTED.brief, url) if cluster.is_hub_only else None


def problems_of(cluster: Cluster) -> Iterator[Problem]:
    if not is_unavailable(cluster):
        return
    yield Problem(
        *(UNAVAILABLE, "Cluster", "", cluster.name),
        severity=Severity.ERROR,
        title="The cluster is unavailable to its hub",
        message=(
            "Its agent reports that the API server isn't working."
            if cluster.available is False
            else "Its agent has stopped reporting to the hub."
        ),
        fix="Check that the cluster is up, and that its klusterlet runs and can reach the hub.",
        url=cluster.get_absolute_url(),
        sources=[ON_HUB + HUB_CLUSTERS],
    )


def is_excused(cluster: Cluster, state: State) -> bool:
    """Say whether a failure in this state is, or may yet prove to be, part of another finding."""
    member = member_of(cluster)
    if member is None:
        return False
    if state not in SHARED_FAILURES:
        is_cut_off = any(it.state in SHARED_FAILURES for it in cluster.statuses.values())
        return state == State.STALE and is_cut_off
    is_hub_asked = cluster.hub is not None and not cluster.hub.paused
    return member.is_unavailable or (is_hub_asked and not member.is_at_fault)

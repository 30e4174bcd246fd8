"""This judges how collection is going on each cluster. A failing source is a finding."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.db.models import prefetch_related_objects

from collectors.clusters.models import Cluster, SourceStatus, State
from collectors.formats.formatting import listed
from collectors.hubs import proxy
from collectors.sources import discovered
from collectors.subjects.judgement import Judgement, Problem, Severity
from collectors.subjects.summary import Summary, Tone


class Check(NamedTuple):
    severity: Severity
    title: str
    fix: str
    # Such a failure soon strikes every source, so it is one finding for the whole cluster.
    is_cluster_wide: bool = False


CHECKS = {
    State.UNREACHABLE: Check(
        Severity.ERROR,
        "The API server can't be reached",
        "Check that the cluster is up, and its URL, CA certificate and proxy.",
        is_cluster_wide=True,
    ),
    State.UNAUTHORIZED: Check(
        Severity.ERROR,
        "The credentials are refused",
        "Renew the cluster's credentials.",
        is_cluster_wide=True,
    ),
    State.STALE: Check(
        Severity.WARNING,
        "Polling has stopped",
        "Check that a worker is running, and that it keeps up.",
        is_cluster_wide=True,
    ),
    State.FORBIDDEN: Check(
        Severity.WARNING,
        "{source} may not be read",
        "Apply deploy/rbac.yaml, or limit the cluster to the namespaces that may be read.",
    ),
    State.ERROR: Check(
        Severity.ERROR,
        "{source} can't be read",
        "Mend the cause that the message names, then choose “Poll now” on the cluster's page.",
    ),
}
# For these sources in these states, the fix is another than the check's.
_FIXES = {
    ("pods", State.FORBIDDEN): "Apply deploy/rbac-pods.yaml, or switch “Watch Pods” off.",
    (proxy.SOURCE.name, State.FORBIDDEN): f"Apply {proxy.ROLE} on the hub.",
    (proxy.SOURCE.name, State.ERROR): "Check that the proxy runs, and its URL and CA certificate.",
}


def judge(clusters: Sequence[Cluster]) -> dict[int, Judgement]:
    prefetch_related_objects([it for it in clusters if it.is_discovered], "member")
    return {cluster.pk: _judgement(cluster) for cluster in clusters}


def collection_summary(cluster: Cluster) -> Summary:
    """Say how collection is going, by the source that is doing worst."""
    url, sources = cluster.get_absolute_url(), cluster.statuses.values()
    if cluster.is_snapshot:
        return Summary(Tone.NONE, "Snapshot", url)
    if from_hub := discovered.summary_of(cluster):
        return from_hub
    if cluster.paused:
        return Summary(Tone.UNKNOWN, "Paused", url)
    states = {source.kind.title: source.state for source in sources}
    state = max(states.values(), key=Tone.of, default=State.PENDING)
    if Tone.of(state) <= Tone.OK:
        return Summary(Tone.OK, "Up to date", url)
    affected = [title for title, its in states.items() if its == state]
    detail = ", ".join(affected) if len(affected) <= 2 else f"{len(affected)} sources"
    return Summary(Tone.of(state), str(state.label), url, detail, weight=len(affected))


def _judgement(cluster: Cluster) -> Judgement:
    return Judgement(
        collection_summary(cluster),
        list(_problems(cluster)),
        sources=[],
        can_close=lambda problem: _has_recovered(cluster, problem),
    )


def _problems(cluster: Cluster) -> Iterator[Problem]:
    if cluster.paused:
        return
    yield from discovered.problems_of(cluster)
    for state, check in CHECKS.items():
        if discovered.is_excused(cluster, state):
            continue
        # A source that is only behind is catching up, and needs nobody's attention.
        failing = [
            status
            for status in cluster.statuses.values()
            if status.state == state and (state != State.STALE or status.is_overdue)
        ]
        if not check.is_cluster_wide:
            yield from (_problem(cluster, check, [status]) for status in failing)
        elif failing:
            yield _problem(cluster, check, failing)


def _problem(cluster: Cluster, check: Check, failing: list[SourceStatus]) -> Problem:
    first, usual_fixes = failing[0], discovered.FIXES if cluster.is_discovered else {}
    kind, name = ("Cluster", cluster.name) if check.is_cluster_wide else ("Source", first.name)
    return Problem(
        *(first.state.value, kind, "", name),
        severity=check.severity,
        title=check.title.format(source=first.kind.title),
        message=f"{listed([status.kind.title for status in failing])}: {first.explanation}",
        fix=_FIXES.get((first.name, first.state), usual_fixes.get(first.state, check.fix)),
        url=f"{cluster.get_absolute_url()}#sources",
        since=first.overdue_at if first.state == State.STALE else None,
    )


def _has_recovered(cluster: Cluster, problem: Problem) -> bool:
    """A source that now can't even sign in has not shown whether its own failure is over."""
    if problem.check == discovered.UNAVAILABLE:
        return not discovered.is_unavailable(cluster)
    if cluster.paused:
        return False
    if problem.kind == "Cluster":
        return True
    status = cluster.statuses.get(problem.name)
    return status is None or status.outcome not in (State.UNREACHABLE, State.UNAUTHORIZED)

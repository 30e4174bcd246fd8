from collections.abc import Iterable
from typing import Any

from collectors import registry
from collectors.clusters.kubeconfig import server_paths
from collectors.clusters.models import Cluster, Health, Source, State
from collectors.clusters.models.health import COLUMNS
from collectors.clusters.registration import unregistered_contexts
from dashboard.summary import Summary, Tone


def with_sources(clusters: Iterable[Cluster], *names: str) -> list[Cluster]:
    """Fetch the health of these sources, or all, so that `Cluster.health` makes no query."""
    by_id, wanted = {cluster.pk: cluster for cluster in clusters}, names or registry.sources
    rows = Source.objects.filter(cluster__in=by_id, name__in=wanted)
    found = {(row[0], row[1]): row[1:] for row in rows.values_list("cluster", *COLUMNS)}
    for pk, cluster in by_id.items():
        cluster.health = {
            name: Health.of(cluster, found[pk, name]) for name in wanted if (pk, name) in found
        }
    return list(by_id.values())


def status_of(cluster: Cluster) -> Summary:
    """How collection is going, by the source that is doing worst."""
    url, sources = cluster.get_absolute_url(), cluster.health.values()
    if cluster.is_snapshot:
        return Summary(Tone.NONE, "Snapshot", url)
    if cluster.paused:
        return Summary(Tone.UNKNOWN, "Paused", url)
    states = {source.kind.title: source.state for source in sources}
    state = max(states.values(), key=Tone.of, default=State.PENDING)
    if Tone.of(state) <= Tone.OK:
        return Summary(Tone.OK, "Up to date", url)
    affected = [title for title, its in states.items() if its == state]
    detail = ", ".join(affected) if len(affected) <= 2 else f"{len(affected)} sources"
    return Summary(Tone.of(state), str(state.label), url, detail, weight=len(affected))


def server_contexts(user: Any) -> list[str]:
    """The contexts that one click would register. Only an admin is told of them."""
    return unregistered_contexts(server_paths()) if user.is_superuser else []

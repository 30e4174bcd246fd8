from typing import Any

from django.db.models import Prefetch, QuerySet

from collectors import registry
from collectors.clusters.kubeconfig import server_paths
from collectors.clusters.models import Cluster, Source, State
from collectors.clusters.registration import unregistered_contexts
from dashboard.summary import Summary, Tone


def with_sources(clusters: QuerySet[Cluster], *names: str) -> QuerySet[Cluster]:
    """Fetch these sources, or all, so that `sources_of` and `source_of` make no query."""
    columns = ["cluster", "name", "outcome", "error", "behind", "last_success", "seconds_taken"]
    known = Source.objects.filter(name__in=names or registry.sources).only(*columns)
    return clusters.prefetch_related(Prefetch("sources", known))


def sources_of(cluster: Cluster) -> list[Source]:
    return list(cluster.sources_by_name.values())


def source_of(cluster: Cluster, name: str) -> Source | None:
    return cluster.sources_by_name.get(name)


def status_of(cluster: Cluster) -> Summary:
    """How collection is going, by the source that is doing worst."""
    url, sources = cluster.get_absolute_url(), sources_of(cluster)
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

"""These sentences state what the report as a whole leaves out, beyond each replica's own gaps."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from collectors.clusters.models import Cluster
from collectors.clusters.trust import trust_in
from collectors.policies.sources import clusters_denying_standalone
from collectors.storage.bulk import ids_in
from collectors.subjects.registry import subjects
from dashboard.policies.report.scope import Scope

MAY_LACK = "so policies may be missing from this report."


class Limit(NamedTuple):
    text: str
    clusters: list[str]


def limits_of(scope: Scope) -> list[Limit]:
    """Return each limit once, with the clusters that it holds for."""
    clusters = defaultdict(list)
    for rule in (_unknown_names, _retention, _doubts, _denials, _unclassified, _without_policies):
        for name, text in rule(scope):
            clusters[text].append(name)
    return [Limit(text, sorted(set(names))) for text, names in clusters.items()]


def _unknown_names(scope: Scope) -> Iterator[tuple[str, str]]:
    for name in set(scope.params.cluster) - {cluster.name for cluster in scope.chosen}:
        yield name, "No cluster that matches the filters has this name."


def _retention(scope: Scope) -> Iterator[tuple[str, str]]:
    holding = scope.everything.values_list("cluster", flat=True).distinct()
    for cluster in map(scope.clusters.__getitem__, sorted(holding)):
        if (kept := scope.kept_since(cluster)) > scope.since:
            text = (
                f"Retention cuts the period short: the time before {kept:%F %H:%M} UTC is unknown."
            )
            yield cluster.name, text


def _doubts(scope: Scope) -> Iterator[tuple[str, str]]:
    for cluster in scope.clusters.values():
        if cluster.hub_id and cluster.hub_id not in scope.clusters:
            yield cluster.name, f"Its policies are on a hub that you can't see, {MAY_LACK}"
        if not cluster.is_hub_only:
            for doubt in trust_in(cluster, subjects["policies"].sources).distinct_doubts:
                yield cluster.name, f"{doubt.brief}, {MAY_LACK}"


def _denials(scope: Scope) -> Iterator[tuple[str, str]]:
    clusters = Cluster.objects.filter(pk__in=ids_in(scope.clusters))
    for name in clusters_denying_standalone(clusters).values():
        yield name, f"The role doesn't allow reading standalone policies, {MAY_LACK}"


def _unclassified(scope: Scope) -> Iterator[tuple[str, str]]:
    if scope.params.category or scope.params.control:
        lacking = scope.of_any_class.filter(is_classified=False)
        for name in lacking.values_list("cluster__name", flat=True).distinct():
            text = "Some policies were last read by a release that kept no categories or controls"
            yield name, f"{text}, {MAY_LACK}"


def _without_policies(scope: Scope) -> Iterator[tuple[str, str]]:
    places = set(scope.everything.values_list("cluster", "managed_cluster").distinct())
    holding = {pk for pk, _ in places}
    for cluster in scope.chosen:
        on_hub = cluster.hub_id, cluster.managed_name
        if cluster.pk not in holding and on_hub not in places:
            yield cluster.name, "No policy has been read there, or on a hub that it is linked to."

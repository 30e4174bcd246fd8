"""These filters choose changes. The page, its exports and the API route share them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.functional import cached_property
from pydantic import Field

from collectors.clusters.models import Cluster
from collectors.findings.models import Change, Lane
from collectors.storage.bulk import ids_in
from dashboard.web.cluster_filter import ClusterParams
from dashboard.web.params import Time, check_range


class ChangeFilters(ClusterParams):
    lane: list[Lane] = []
    kind: list[str] = []
    namespace: list[str] = []
    name: list[str] = []
    since: Time | None = Field(None, description="At or after this.")
    until: Time | None = Field(None, description="Before this.")

    def narrow(self, rows: QuerySet[Change]) -> QuerySet[Change]:
        """Apply every filter but those of cluster and time."""
        check_range(self.since, self.until)
        columns = "lane", "kind", "namespace", "name"
        return rows.filter(
            **{f"{it}__in": getattr(self, it) for it in columns if getattr(self, it)}
        )


@dataclass(frozen=True)
class Places:
    """These are the chosen clusters. Their changes include what their hubs report of them."""

    user: Any
    clusters: Sequence[Cluster]

    @classmethod
    def of(cls, user: Any, params: ClusterParams) -> "Places":
        return cls(user, list(params.clusters(user).defer("ca_certificate", "sealed_secrets")))

    @property
    def only(self) -> Cluster | None:
        return self.clusters[0] if len(self.clusters) == 1 else None

    @cached_property
    def by_id(self) -> dict[int, Cluster]:
        return {cluster.pk: cluster for cluster in self.clusters}

    @cached_property
    def on_hubs(self) -> dict[tuple[int, str], Cluster]:
        """Return the managed clusters of visible hubs, by the hub's id and their name there."""
        hubs = {cluster.hub_id for cluster in self.clusters if cluster.hub_id}
        visible = Cluster.objects.visible_to(self.user).filter(pk__in=hubs)
        ids = set(visible.values_list("pk", flat=True))
        return {
            (it.hub_id, it.managed_name): it
            for it in self.clusters
            if it.hub_id and it.hub_id in ids
        }

    def rows(self) -> QuerySet[Change]:
        """Return every row. A policy's change that a hub and its cluster both hold comes once."""
        chosen = Q(cluster=self.only) if self.only else Q(cluster__in=ids_in(self.by_id))
        if not self.on_hubs:
            return Change.objects.filter(chosen)
        names = defaultdict(list)
        for hub, name in self.on_hubs:
            if hub not in self.by_id:
                names[hub].append(name)
        for hub, managed in names.items():
            # The second test is the condition of the index.
            chosen |= Q(cluster=hub, managed_cluster__in=managed) & ~Q(managed_cluster="")
        own_copy = Change.objects.filter(
            series=OuterRef("series"),
            until=OuterRef("until"),
            cluster__hub=OuterRef("cluster"),
            cluster__in=ids_in([cluster.pk for cluster in self.on_hubs.values()]),
        )
        return Change.objects.filter(chosen).exclude(Q(Exists(own_copy), lane=Lane.POLICIES))

    def place_of(self, cluster_id: int, managed_cluster: str) -> Cluster:
        """Return the cluster that a row is about."""
        return self.on_hubs.get((cluster_id, managed_cluster)) or self.by_id[cluster_id]


def changes_in(places: Places, filters: ChangeFilters) -> QuerySet[Change]:
    changes = filters.narrow(places.rows()).filter(is_transition=True)
    changes = changes.filter(time__gte=filters.since) if filters.since else changes
    return changes.filter(time__lt=filters.until) if filters.until else changes

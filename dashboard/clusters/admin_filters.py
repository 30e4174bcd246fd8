"""These filters narrow the admin's list of clusters."""

from typing import Any

from django.conf import settings
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from collectors.clusters.models import Cluster
from collectors.clusters.models.cluster import DISCOVERED


def audience_without_groups() -> str:
    return "Only admins" if settings.REQUIRE_GROUP else "Everyone"


class VisibilityFilter(admin.SimpleListFilter):
    title = "who sees it"
    parameter_name = "seen_by"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("everyone", audience_without_groups()), ("groups", "Only some groups")]

    def queryset(self, request: HttpRequest, clusters: QuerySet[Cluster]) -> QuerySet[Cluster]:
        if self.value() is None:
            return clusters
        keep = clusters.exclude if self.value() == "everyone" else clusters.filter
        return keep(pk__in=Cluster.groups.through.objects.values("cluster"))


class ManagerFilter(admin.SimpleListFilter):
    title = "what manages it"
    parameter_name = "managed_by"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("file", "A fleet file"), ("hub", "Its hub"), ("hand", "An admin")]

    def queryset(self, request: HttpRequest, clusters: QuerySet[Cluster]) -> QuerySet[Cluster]:
        file, hub = ~Q(fleet_file=""), Q(access__in=DISCOVERED)
        filters = {"file": file, "hub": hub, "hand": ~file & ~hub}
        return clusters.filter(filters.get(self.value() or "", Q()))


class HubFilter(admin.SimpleListFilter):
    title = "hub"
    parameter_name = "hub_name"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        hubs = Cluster.objects.filter(pk__in=Cluster.objects.values("hub"))
        return [(name, name) for name in hubs.values_list("name", flat=True)]

    def queryset(self, request: HttpRequest, clusters: QuerySet[Cluster]) -> QuerySet[Cluster]:
        return clusters.filter(hub__name=self.value()) if self.value() else clusters

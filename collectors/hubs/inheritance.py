"""A discovered cluster follows its hub's groups and settings, until an admin gives it its own."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from django.db import transaction

from collectors.clusters.models import Cluster, ClusterQuerySet
from collectors.findings.validity import mark_outdated
from collectors.hubs.models import Member
from collectors.storage.bulk import ids_in

COLUMNS = ("poll_interval", "retention_days")


def inheritance_of(hub: Cluster) -> dict[str, Any]:
    """Return what the hub hands down, as it is stored now."""
    return _settings_of([hub.pk])[hub.pk]


def hand_down_from(clusters: ClusterQuerySet) -> None:
    """Pass on the changes of those of these clusters that are hubs."""
    for hub in clusters.filter(name__in=Member.objects.values("hub_name")):
        hand_down(hub)


@transaction.atomic
def hand_down(hub: Cluster) -> None:
    """Pass a change of the hub's settings on to its clusters."""
    wanted = inheritance_of(hub)
    members = Member.objects.of(hub).values_list("pk", "inherited")
    if not (outdated := {pk: inherited for pk, inherited in members if inherited != wanted}):
        return
    present = _settings_of(outdated)
    for name, value in wanted.items():
        ids = [pk for pk in present if present[pk][name] == outdated[pk][name] != value]
        following = Cluster.objects.filter(pk__in=ids_in(ids))
        mark_outdated(following.only("pk"))
        if name == "groups":
            following.limit_to(value)
        else:
            following.update(**{name: value})
    Member.objects.filter(pk__in=ids_in(outdated)).update(inherited=wanted)


def _settings_of(ids: Collection[int]) -> dict[int, dict[str, Any]]:
    groups = defaultdict(list)
    limits = Cluster.groups.through.objects.filter(cluster__in=ids_in(ids)).order_by("group")
    for cluster, group in limits.values_list("cluster", "group"):
        groups[cluster].append(group)
    rows = Cluster.objects.filter(pk__in=ids_in(ids)).values_list("pk", *COLUMNS)
    return {
        pk: {"groups": groups[pk], **dict(zip(COLUMNS, values, strict=True))}
        for pk, *values in rows
    }

"""A managed cluster that doesn't read its own Policies is judged by the replicas on its hub.

The findings on their compliance stay with the hub, so that each is reported once.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Count, Q

from collectors.clusters.models import Cluster
from collectors.clusters.trust import ON_HUB
from collectors.findings.validity import mark_changed_on_hub
from collectors.policies.copies import Replica
from collectors.policies.models import Episode, Template
from collectors.policies.records import Origin
from collectors.policies.states import State
from collectors.policies.window import Window
from collectors.storage.bulk import ids_in
from collectors.subjects.registry import subjects

HUB_SOURCES = [f"{ON_HUB}policies", f"{ON_HUB}managedclusters"]


@dataclass
class Report:
    """What a hub has on one cluster: its templates by state, and its ongoing episodes by kind."""

    counts: Counter[str] = field(default_factory=Counter)
    # The counts change at these times with no new data.
    changes: list[datetime] = field(default_factory=list)


def reports_on(clusters: Sequence[Cluster], window: Window) -> dict[int, Report]:
    """Return a report for each of these clusters whose Policies are known only to its hub."""
    if not (managed := [cluster for cluster in clusters if cluster.hub_id]):
        return {}
    replicas = Template.objects.filter(origin=Origin.POLICY, gone=False).exclude(managed_cluster="")
    own = replicas.filter(cluster__in=ids_in([cluster.pk for cluster in managed]))
    reading = set(own.values_list("cluster", flat=True).distinct())
    places = {it.pk: (it.hub_id, it.managed_name) for it in managed}
    hubs, names = zip(*places.values(), strict=True)
    there = replicas.filter(cluster__in=set(hubs), managed_cluster__in=set(names))
    reports: defaultdict[tuple[int | None, str], Report] = defaultdict(Report)
    groups = there.values_list("cluster", "managed_cluster", "state", "unavailable_since")
    for hub, name, state, unavailable_since, count in groups.annotate(count=Count("*")):
        reports[hub, name].counts[State.UNKNOWN if unavailable_since else state] += count
    ongoing = Episode.objects.filter(window.ongoing(), cluster__in=set(hubs), template__in=there)
    for hub, name, kind, end in ongoing.values_list(
        "cluster", "template__managed_cluster", "kind", "end"
    ):
        reports[hub, name].counts[kind] += 1
        reports[hub, name].changes.append(end)
    return {pk: reports[place] for pk, place in places.items() if pk not in reading}


def sources_of(cluster: Cluster) -> list[str]:
    """Return the sources that the answer of a cluster with a report rests on."""
    return HUB_SOURCES if cluster.is_hub_only else [*subjects["policies"].sources, *HUB_SOURCES]


def note_changes(replicas: Iterable[Replica], judged: Collection[int]) -> None:
    """Mark these replicas' clusters to be judged again, apart from those in `judged`."""
    names = defaultdict(set)
    for replica in replicas:
        names[replica.cluster_id].add(replica.managed_cluster)
    linked = Cluster.objects.filter(hub__in=ids_in(names)).exclude(pk__in=ids_in(judged))
    for hub in names.keys() & set(linked.order_by().values_list("hub", flat=True).distinct()):
        is_named = Q(name_on_hub__in=names[hub]) | Q(name_on_hub="", name__in=names[hub])
        mark_changed_on_hub(linked.filter(is_named, hub=hub), "policies")

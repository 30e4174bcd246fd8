"""This loads each cluster's `Facts`, in a fixed number of queries for each batch of clusters."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from django.db.models import F, Max
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.events.models import Event
from collectors.objects.load import load_objects
from collectors.removals.models import Waiver, in_force
from collectors.removals.store.evidence import evidence_of
from collectors.storage.bulk import chunks
from collectors.upgrades.facts import Facts
from collectors.upgrades.kinds import POD
from collectors.upgrades.sources import SOURCE_OF

# A large cluster has thousands of objects, so only this many clusters' are in memory at once.
CLUSTERS_AT_ONCE = 20
# A kubelet reports both that it is starting and its cgroup version within this time.
_ONE_START = timedelta(minutes=2)


def facts_of(clusters: Sequence[Cluster]) -> Iterator[Facts]:
    """Yield the facts in the order of the clusters, which must come from `with_sources`."""
    for batch in chunks(clusters, CLUSTERS_AT_ONCE):
        objects, starts = load_objects(batch, [*SOURCE_OF, POD]), _cgroup_v1_starts(batch)
        waivers: defaultdict[int, dict[str, Waiver]] = defaultdict(dict)
        for waiver in Waiver.objects.filter(in_force(), cluster__in=batch).exclude(finding=""):
            waivers[waiver.cluster_id][waiver.finding] = waiver
        for cluster, evidence in zip(batch, evidence_of(batch), strict=True):
            pk, today = cluster.pk, timezone.now().date()
            yield Facts(cluster, objects[pk], evidence, today, waivers[pk], starts[pk])


def _cgroup_v1_starts(clusters: Sequence[Cluster]) -> defaultdict[int, dict[str, datetime]]:
    """The sign no longer counts once the node's kubelet has started again without it."""
    ids, starts = {it.pk for it in clusters}, defaultdict[int, dict[str, datetime]](dict)
    # The reason is rare, so its index is far quicker than the clusters'.
    signs = Event.objects.filter(reason="CgroupV1").alias(owner=F("cluster") + 0)
    latest = signs.filter(owner__in=ids).values_list("cluster", "object").annotate(Max("last_seen"))
    for pk, node, time in latest:
        starts[pk][node] = time
    for pk, times in starts.items():
        restarts = Event.objects.filter(cluster=pk, object__in=times, reason="Starting")
        rows = restarts.filter(source="kubelet").values_list("object").annotate(Max("last_seen"))
        for node, time in rows:
            if time > times[node] + _ONE_START:
                del times[node]
    return starts

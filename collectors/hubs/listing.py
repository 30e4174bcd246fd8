"""This source lists a hub's ManagedClusters, and makes Watchkeeper's clusters match them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import timedelta
from functools import partial
from typing import TypeVar

from django.utils import timezone

from collectors.api.errors import NotInstalled, PollError
from collectors.api.polling import Collector, Poll
from collectors.clusters.models import Cluster
from collectors.clusters.trust import HUB_CLUSTERS
from collectors.hubs import members, proxy
from collectors.hubs.configuring import DiscoverySettings, settings_of
from collectors.hubs.inheritance import hand_down
from collectors.hubs.members import Edit, differences
from collectors.hubs.models import Discovery, Member
from collectors.hubs.parse import ManagedCluster, parse_managed_cluster
from collectors.hubs.recognition import names_of_hub, registered_by_hand
from collectors.storage.bulk import chunks
from collectors.storage.database import Pause

Item = TypeVar("Item")

GROUP = "cluster.open-cluster-management.io"
# A cluster that was registered by hand is known by its IDs only after its first poll, so discovery
# may make a duplicate of it. One that is younger than this has no history worth keeping.
DOUBLE_IS_DELETED_WITHIN = timedelta(minutes=10)


def collect(poll: Poll) -> None:
    """Nothing is written until the whole list has been read, so a failure removes nobody."""
    hub = poll.cluster
    if (settings := settings_of(hub)) is None:
        raise NotInstalled("Discovery is off.")
    everything = _list(poll, settings.selector)
    own_names = names_of_hub(hub, everything)
    itself = next((managed for managed in everything if managed.name in own_names), None)
    listed = {managed.name: managed for managed in everything if managed.name not in own_names}
    by_hand = list(registered_by_hand(hub, listed))
    recognised = {managed.name for _, managed in by_hand if managed} | own_names
    wanted = {name: managed for name, managed in listed.items() if name not in recognised}
    known = {it.cluster.name_on_hub: it for it in Member.objects.of(hub).select_related("cluster")}

    write = partial(_in_batches, poll, settings)
    write(members.save_edits, [*_own_edits(hub, itself), *_links(hub, by_hand)])
    gone = [member for name, member in known.items() if name not in wanted and not member.has_left]
    write(partial(_remove, recognised), gone)
    write(members.save_edits, list(_member_edits(hub, known, wanted)))
    new = [managed for name, managed in wanted.items() if name not in known]
    write(partial(members.join, hub), new)
    hand_down(hub)
    if settings.proxy and (new or any(known[name].has_left for name in known.keys() & wanted)):
        hub.poll_soon(proxy.SOURCE.name)


def _list(poll: Poll, selector: str) -> list[ManagedCluster]:
    try:
        resource = poll.client.find(GROUP, "managedclusters")
    except NotInstalled:
        raise PollError("Discovery is on, but the cluster has no ManagedClusters.") from None
    return list(map(parse_managed_cluster, poll.client.objects(resource, labelSelector=selector)))


def _in_batches(
    poll: Poll,
    settings: DiscoverySettings,
    write: Callable[[Sequence[Item]], None],
    items: Sequence[Item],
) -> None:
    """If the settings change meanwhile, nothing more is written. Another poll is then due."""
    pause = Pause()
    for batch in chunks(items):
        with poll.commit(changes_data=False):
            if settings_of(poll.cluster) != settings:
                return
            write(batch)
        pause.if_due()


def _own_edits(hub: Cluster, itself: ManagedCluster | None) -> Iterator[Edit]:
    """A hub that manages itself has an availability too, unless another hub speaks for it."""
    if hub.hub_id is None:
        yield from differences(hub, available=itself and itself.available)


def _links(
    hub: Cluster, by_hand: Sequence[tuple[Cluster, ManagedCluster | None]]
) -> Iterator[Edit]:
    """Link the clusters registered by hand to the hub. They keep their labels and settings."""
    for cluster, managed in by_hand:
        if cluster.hub_id not in (None, hub.pk) and not _has_moved_here(cluster, managed):
            continue
        if managed:
            is_named = managed.name == cluster.managed_name
            name = cluster.name_on_hub if is_named else managed.name
            link = {"hub_id": hub.pk, "name_on_hub": name}
            yield from differences(cluster, available=managed.available, **link)
        elif cluster.hub_id:
            yield from differences(cluster, available=None)


def _has_moved_here(cluster: Cluster, managed: ManagedCluster | None) -> bool:
    """Say whether it reports to this hub, and the hub that it is linked to has lost it."""
    if not (managed and managed.available) or cluster.available:
        return False
    return Discovery.objects.filter(hub=cluster.hub_id).exists()


def _member_edits(
    hub: Cluster, known: Mapping[str, Member], wanted: Mapping[str, ManagedCluster]
) -> Iterator[Edit]:
    for name, member in known.items():
        if name in wanted:
            yield from members.edits_of(hub, member, wanted[name])


def _remove(recognised: set[str], gone: Sequence[Member]) -> None:
    members.leave([member.pk for member in gone])
    recently = timezone.now() - DOUBLE_IS_DELETED_WITHIN
    for cluster in (member.cluster for member in gone):
        if cluster.name_on_hub in recognised and cluster.created_at > recently:
            cluster.retire()


SOURCE = Collector(HUB_CLUSTERS, "Hub's clusters", collect)

"""This module records when each of a hub's managed clusters was available.

While a cluster is unavailable, its policies keep their last status, which then proves nothing.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from collectors.clusters.models import Cluster
from collectors.formats.decoding import Object
from collectors.policies.managed_versions import store_versions
from collectors.policies.models import Availability, Template
from collectors.policies.parse import ClusterCondition, parse_managed_cluster
from collectors.policies.records import Unusable
from collectors.policies.recount import note_change
from collectors.subjects.file_kinds import Tally


def store_dumped(cluster: Cluster, items: Sequence[Object], captured_at: datetime) -> Tally:
    tally, seen = Tally(), []
    for item in items:
        try:
            seen.append(parse_managed_cluster(item))
        except Unusable as reason:
            tally.skipped[str(reason)] += 1
    store_versions(cluster, seen, captured_at)
    for name, available, since in (each[:3] for each in seen):
        _, created = Availability.objects.get_or_create(
            cluster=cluster, name=name, available=available, since=since or captured_at
        )
        if created:
            _note_change(cluster, name, since or captured_at)
        tally.stored += created
        tally.known += not created
    return tally


def store_polled(cluster: Cluster, seen: Sequence[ClusterCondition], now: datetime) -> bool:
    """Store each change in availability or version, and return whether there was one.

    A condition's time has whole seconds, so a change is dated after the one before it if needed.
    """
    newest, changes = latest(cluster), []
    known = set(newest)
    for name, available, since, _ in seen:
        last, since = newest.get(name), min(since or now, now)
        if not last or last.available != available:
            if last and since <= last.since:
                since = max(now, last.since + timedelta(microseconds=1))
            newest[name] = Availability(
                cluster=cluster, name=name, since=since, available=available
            )
            changes.append(newest[name])
    Availability.objects.bulk_create(changes)
    for change in changes:
        # A cluster that was never heard of before is taken to have been available.
        if not change.available or change.name in known:
            _note_change(cluster, change.name, change.since)
    return store_versions(cluster, seen, now) or bool(changes)


def _note_change(hub: Cluster, name: str, since: datetime) -> None:
    note_change(Template.objects.filter(cluster=hub, managed_cluster=name), since)


def latest(cluster: Cluster) -> dict[str, Availability]:
    rows = Availability.objects.filter(cluster=cluster).order_by("since", "-available")
    return {row.name: row for row in rows}

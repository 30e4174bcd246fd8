"""This ends the states of objects that no longer exist."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db.models import Max, QuerySet

from collectors.clusters.models import Cluster
from collectors.fields import NEVER, digest
from collectors.findings.changes.moments import insert_changes
from collectors.findings.changes.states import end_states
from collectors.findings.models import Change
from collectors.health.states import FOLLOWED, PRESENCE, State, change_of
from collectors.objects.kinds import Kind
from collectors.objects.models import Listing, StoredObject
from collectors.subjects.file_kinds import UNDATED


def record_gone(kind: Kind, cluster: Cluster, names: Iterable[str], now: datetime) -> None:
    """The server doesn't date a deletion, so it is dated by the poll that found it."""
    for name in sorted(set(names)):
        if end_states(_states(kind, cluster).filter(name=name, until=NEVER), now):
            gone = change_of(kind, cluster, name, State(PRESENCE, FOLLOWED[kind].gone), now)
            gone.series, gone.until = digest(gone.series, gone.after), now
            insert_changes(cluster, [gone])


def record_unlisted(kind: Kind, cluster: Cluster, now: datetime) -> bool:
    """End the states of what a whole list didn't hold, and return whether a polled object went.

    An object that only a file told of may have gone long ago, so it gets no deletion.
    """
    gone = set(_unlisted(kind, cluster).filter(is_polled=True).values_list("name", flat=True))
    record_gone(kind, cluster, gone, now)
    end_states(_unlisted(kind, cluster), cluster.captured_at or UNDATED)
    return bool(gone)


def end_at_capture(kind: Kind, cluster: Cluster, captured_at: datetime) -> None:
    """A file's object that the polls don't list is known to have existed only until the capture."""
    if Listing.objects.filter(cluster=cluster, kind=kind.name, is_polled=True).exists():
        end_states(_unlisted(kind, cluster).filter(is_polled=False), captured_at)


def date_earlier_deletion(kind: Kind, cluster: Cluster, name: str, created: datetime) -> None:
    """Move the deletion of an earlier object of this name to just before this one was made."""
    later = _states(kind, cluster).filter(name=name, until__gte=created)
    if gone := later.filter(what=PRESENCE, after=FOLLOWED[kind].gone).order_by("pk").last():
        ended = later.filter(until=gone.time).exclude(pk=gone.pk)
        last_dated = ended.exclude(reported_at=None).aggregate(it=Max("time"))["it"]
        time = max(created - timedelta.resolution, last_dated or UNDATED)
        end_states(ended, time)
        Change.objects.filter(pk=gone.pk).update(time=time, until=time)


def _unlisted(kind: Kind, cluster: Cluster) -> QuerySet[Change]:
    stored = StoredObject.objects.filter(cluster=cluster, group=kind.group, kind=kind.name)
    return _states(kind, cluster).filter(until=NEVER).exclude(name__in=stored.values("name"))


def _states(kind: Kind, cluster: Cluster) -> QuerySet[Change]:
    return cluster.changes.filter(lane=FOLLOWED[kind].lane, kind=kind.name)

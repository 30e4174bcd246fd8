"""This reads an OpenShift cluster's updates from the history in its ClusterVersion."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from collectors.clusters.models import Cluster
from collectors.fields import NEVER, digest
from collectors.findings.models import Change, ChangeTone, Lane
from collectors.formats.decoding import Object, objects_at, parse_time, text_at
from collectors.objects.kinds import CLUSTER_VERSION

STARTED = "Started"


class Update(NamedTuple):
    """An update that has ended but isn't complete was given up for the next one."""

    version: str
    began: datetime
    ended: datetime | None
    is_complete: bool
    is_install: bool

    @property
    def title(self) -> str:
        return f"{'Install of' if self.is_install else 'Update to'} {self.version}"


def updates_in(cluster_version: Object) -> list[Update]:
    """Return the updates, newest first. The last entry of the history is the installation."""
    history = objects_at(cluster_version, "status", "history")
    updates: list[Update] = []
    for entry in history:
        if began := parse_time(entry.get("startedTime")):
            ended = parse_time(entry.get("completionTime"))
            is_complete = entry.get("state") == "Completed"
            ended = ended or (updates[-1].began if updates else began if is_complete else None)
            version = text_at(entry, "version")[:100] or "an unnamed release"
            updates.append(Update(version, began, ended, is_complete, entry is history[-1]))
    return updates


def update_changes(cluster: Cluster, cluster_version: Object) -> Iterator[Change]:
    """Yield each update's start, which lasts until it ends, and its end."""
    for update in reversed(updates_in(cluster_version)):
        start = _change(cluster, cluster_version, update, STARTED, update.began)
        start.until, start.tone = max(update.ended or NEVER, update.began), ChangeTone.BUSY
        yield start
        if update.ended:
            state = "Completed" if update.is_complete else "Partial"
            end = _change(cluster, cluster_version, update, state, update.ended)
            end.before, end.tone = STARTED, ChangeTone.OK if update.is_complete else ChangeTone.WARN
            yield end


def _change(cluster: Cluster, item: Object, update: Update, after: str, time: datetime) -> Change:
    return Change(
        series=digest(cluster.pk, Lane.VERSION, update.version, after),
        time=time,
        until=time,
        lane=Lane.VERSION,
        kind=CLUSTER_VERSION.name,
        name=text_at(item, "metadata", "name"),
        what=update.title,
        after=after,
    )

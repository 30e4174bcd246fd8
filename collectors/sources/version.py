"""The `version` source: Kubernetes's, OpenShift's where present, and the upgrades between."""

import re
from collections.abc import Sequence
from datetime import datetime

from collectors.api.errors import PollError
from collectors.api.polling import Collector, Poll
from collectors.clusters.models import Cluster, Upgrade
from collectors.formats.decoding import Object, dig, objects_at, parse_time, text_at
from collectors.formats.releases import minor_of
from collectors.subjects.file_kinds import FileKind, Tally

OPENSHIFT = "config.openshift.io"


def collect(poll: Poll) -> None:
    cluster, client = poll.cluster, poll.client
    version = text_at(client.get("/version"), "gitVersion")[:100]
    if not minor_of(version):
        raise PollError("GET /version gave no version. Is this an API server's URL?")
    if version != cluster.kubernetes_version:
        with poll.commit():
            _note_upgrade(cluster, version, poll.started)
            _update(cluster, kubernetes_version=version)
    if OPENSHIFT in client.groups:
        # Listed, because a cluster can have the group and yet no ClusterVersion (MicroShift).
        for resource in client.served(OPENSHIFT, client.groups[OPENSHIFT][0]):
            if resource.plural == "clusterversions":
                found = list(client.objects(resource))
                with poll.commit():
                    store(cluster, found, poll.started)


def _note_upgrade(cluster: Cluster, version: str, now: datetime) -> None:
    """OpenShift's own history is more exact. Mid-upgrade, replicas answer old and new by turns."""
    before = cluster.kubernetes_version
    if before and not cluster.openshift_version and _numbers(version) > _numbers(before):
        title = f"Kubernetes {version}"
        Upgrade.objects.get_or_create(cluster=cluster, version=title, defaults={"at": now})


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def store(cluster: Cluster, objects: Sequence[Object], captured_at: datetime) -> Tally:
    tally = Tally()
    for item in objects:
        if version := running_version(item):
            changed = _store_one(cluster, item, version, captured_at)
            tally.stored += changed
            tally.known += not changed
        else:
            tally.skipped["ClusterVersion names no version"] += 1
    return tally


def running_version(cluster_version: Object) -> str:
    """The last finished version: during an upgrade, `desired` is only the target."""
    history = objects_at(cluster_version, "status", "history")
    finished = [entry for entry in history if entry.get("state") == "Completed"]
    entry = finished[0] if finished else dig(cluster_version, "status", "desired")
    version = text_at(entry, "version")[:100]
    return version if minor_of(version) else ""


def _store_one(
    cluster: Cluster, cluster_version: Object, version: str, captured_at: datetime
) -> bool:
    upgrades = [
        Upgrade(cluster=cluster, at=at, version=f"OpenShift {text_at(entry, 'version')[:100]}")
        for entry in objects_at(cluster_version, "status", "history")[:-1]  # less the install
        if (at := parse_time(entry.get("startedTime")))
    ]
    Upgrade.objects.bulk_create(upgrades, ignore_conflicts=True)
    cluster.refresh_from_db(fields=["openshift_version", "version_read_at"])
    if cluster.version_read_at and captured_at < cluster.version_read_at:
        return False
    changed = version != cluster.openshift_version
    _update(cluster, openshift_version=version, version_read_at=captured_at)
    return changed


def _update(cluster: Cluster, **fields: object) -> None:
    """Only these columns, so that an edit made in the admin meanwhile stands."""
    Cluster.objects.filter(pk=cluster.pk).update(**fields)
    vars(cluster).update(fields)


def _newest(cluster_version: Object) -> datetime | None:
    conditions = objects_at(cluster_version, "status", "conditions")
    times = (parse_time(condition.get("lastTransitionTime")) for condition in conditions)
    return max(filter(None, times), default=None)


SOURCE = Collector("version", "Version", collect)
FILE_KIND = FileKind(
    OPENSHIFT,
    "ClusterVersion",
    "clusterversions",
    store,
    newest=_newest,
    resembles=lambda item: bool(dig(item, "spec", "clusterID") and running_version(item)),
)

"""The `version` source reads what a cluster runs, what identifies it, and its upgrades."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial

from collectors.api.errors import Forbidden, NotFound, NotInstalled, PollError
from collectors.api.polling import Collector, Poll
from collectors.clusters.models import Cluster, Upgrade
from collectors.findings.changes.of_versions import record_server_version
from collectors.formats.decoding import Object, dig, objects_at, parse_time, text_at
from collectors.formats.releases import Minor, minor_of
from collectors.subjects.file_kinds import FileKind, Tally

OPENSHIFT = "config.openshift.io"
EVENT_TTL_SETTABLE_SINCE = Minor(4, 21)
KUBE_APISERVER_OPERATOR = "/apis/operator.openshift.io/v1/kubeapiservers/cluster"


def collect(poll: Poll) -> None:
    """Each step saves what it read, so a later step that is denied loses nothing."""
    _poll_kubernetes(poll)
    _poll_openshift(poll)
    _save_polled(poll, event_ttl_minutes=_event_ttl_minutes(poll))


def _poll_kubernetes(poll: Poll) -> None:
    cluster, reply = poll.cluster, poll.client.get("/version")
    version = text_at(reply, "gitVersion")[:100]
    if not (minor := minor_of(version)):
        raise PollError("GET /version gave no version. Is this an API server's URL?")
    emulated = minor_of(f"{text_at(reply, 'emulationMajor')}.{text_at(reply, 'emulationMinor')}")
    # OpenShift's own history is more exact. Mid-upgrade, replicas answer old and new by turns.
    before = cluster.kubernetes_version
    if before and not cluster.openshift_version and _numbers(version) > _numbers(before):
        with poll.commit(changes_data=False):
            title = f"Kubernetes {version}"
            cluster.upgrades.get_or_create(version=title, defaults={"at": poll.started})
    if before and version != before:
        with poll.commit(changes_data=False):
            record_server_version(cluster, before, version, poll.started)
    _save_polled(
        poll,
        kubernetes_version=version,
        emulated_version=str(emulated) if emulated and emulated < minor else "",
        kube_system_uid=poll.client.kube_system_uid[:100],
    )


def _poll_openshift(poll: Poll) -> None:
    """A cluster with no ClusterVersion, such as MicroShift, counts as plain Kubernetes."""
    found: Object = {}
    with suppress(NotInstalled):
        pages = poll.client.shared_pages(poll.client.find(OPENSHIFT, "clusterversions"))
        found = next((item for page in pages for item in page["items"]), {})
    if upgrades := _upgrades_in(poll.cluster, found):
        history = [(upgrade.at, upgrade.version) for upgrade in upgrades]
        poll.store_if_changed("upgrades", history, partial(_add_upgrades, upgrades))
    _save_polled(poll, openshift_version=running_version(found), openshift_id=cluster_id(found))


def _event_ttl_minutes(poll: Poll) -> int | None:
    """Return the TTL that OpenShift was given. The permission to read it is optional."""
    openshift = minor_of(poll.cluster.openshift_version)
    if openshift and openshift >= EVENT_TTL_SETTABLE_SINCE:
        with suppress(Forbidden, NotFound):
            minutes = dig(poll.client.get(KUBE_APISERVER_OPERATOR), "spec", "eventTTLMinutes")
            return minutes if isinstance(minutes, int) and 5 <= minutes <= 180 else None
    return None


def _save_polled(poll: Poll, **fields: object) -> None:
    """Write only if something changed, as each write has the cluster assessed again."""
    if any(getattr(poll.cluster, name) != value for name, value in fields.items()):
        with poll.commit():
            _update(poll.cluster, version_read_at=poll.started, **fields)


def store(cluster: Cluster, objects: Sequence[Object], captured_at: datetime) -> Tally:
    """Store the ClusterVersions from a file. Only polls say what a live cluster runs."""
    tally = Tally()
    for item in objects:
        if not cluster.is_snapshot:
            tally.skipped["A live cluster's version comes from its polls"] += 1
        elif not running_version(item):
            tally.skipped["ClusterVersion names no version"] += 1
        elif _store_in_snapshot(cluster, item, captured_at):
            tally.stored += 1
        else:
            tally.known += 1
    return tally


def _store_in_snapshot(cluster: Cluster, cluster_version: Object, captured_at: datetime) -> bool:
    """Return whether the version changed. The latest capture wins, in any order of reading."""
    _add_upgrades(_upgrades_in(cluster, cluster_version))
    cluster.refresh_from_db(fields=["openshift_version", "openshift_id", "version_read_at"])
    _update(cluster, openshift_id=cluster.openshift_id or cluster_id(cluster_version))
    if cluster.version_read_at and captured_at < cluster.version_read_at:
        return False
    before, version = cluster.openshift_version, running_version(cluster_version)
    _update(cluster, openshift_version=version, version_read_at=captured_at)
    return version != before


def running_version(cluster_version: Object) -> str:
    """Return the last finished version. During an upgrade, `desired` is only the target."""
    history = objects_at(cluster_version, "status", "history")
    finished = [entry for entry in history if entry.get("state") == "Completed"]
    entry = finished[0] if finished else dig(cluster_version, "status", "desired")
    version = text_at(entry, "version")[:100]
    return version if minor_of(version) else ""


def cluster_id(cluster_version: Object) -> str:
    return text_at(cluster_version, "spec", "clusterID")[:100]


def _upgrades_in(cluster: Cluster, cluster_version: Object) -> list[Upgrade]:
    """The last entry of the history is left out, as it is the installation."""
    return [
        Upgrade(cluster=cluster, at=at, version=f"OpenShift {text_at(entry, 'version')[:100]}")
        for entry in objects_at(cluster_version, "status", "history")[:-1]
        if (at := parse_time(entry.get("startedTime")))
    ]


def _add_upgrades(upgrades: list[Upgrade]) -> None:
    Upgrade.objects.bulk_create(upgrades, ignore_conflicts=True)


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def _update(cluster: Cluster, **fields: object) -> None:
    """Write only these columns, so that an edit made in the admin meanwhile stands."""
    Cluster.objects.filter(pk=cluster.pk).update(**fields)
    vars(cluster).update(fields)


def _newest(cluster_version: Object) -> datetime | None:
    conditions = objects_at(cluster_version, "status", "conditions")
    times = (parse_time(condition.get("lastTransitionTime")) for condition in conditions)
    return max(filter(None, times), default=None)


SOURCE = Collector("version", "Version", collect, urgent=True)
FILE_KIND = FileKind(
    OPENSHIFT,
    "ClusterVersion",
    "clusterversions",
    store,
    newest=_newest,
    resembles=lambda item: bool(cluster_id(item) and running_version(item)),
    source=SOURCE.name,
    is_state=True,
)

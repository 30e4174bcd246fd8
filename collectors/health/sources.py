"""This declares what health reads: other subjects' polled kinds, Pods, and the same in files."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

from collectors.api.errors import NotInstalled
from collectors.api.follow import Change, Follower
from collectors.api.polling import Collector, Poll
from collectors.api.resources import Resource
from collectors.clusters.models import Cluster
from collectors.findings.changes.moments import record_moments
from collectors.formats.decoding import Object
from collectors.health import recording
from collectors.health.containers import exits_of, newest_exit
from collectors.health.nodes import CURRENT_CONFIG, DESIRED_CONFIG
from collectors.objects.conditions import CONDITIONS
from collectors.objects.kinds import CLUSTER_VERSION, KUBELET_CONFIG, NODE, POOL, Kind
from collectors.objects.sources import newest_time
from collectors.subjects.file_kinds import FileKind, Tally
from collectors.upgrades import sources as upgrades
from collectors.upgrades.kinds import OPERATOR, POD

FIELDS: dict[Kind, Object] = {
    CLUSTER_VERSION: {
        "status": CONDITIONS
        | {"history": dict.fromkeys(["state", "version", "startedTime", "completionTime"], True)}
    },
    OPERATOR: {"status": CONDITIONS | {"versions": True}},
    POOL: {"spec": {"configuration": {"name": True}}, "status": CONDITIONS},
    KUBELET_CONFIG: {"metadata": {"generation": True}},
    NODE: {
        "metadata": {
            "creationTimestamp": True,
            "annotations": {CURRENT_CONFIG: True, DESIRED_CONFIG: True},
        },
        "status": CONDITIONS,
    },
}
SOURCE_OF = {kind: upgrades.SOURCE_OF[kind] for kind in FIELDS}
_POD_API = Resource("", "v1", POD.plural, POD.name, namespaced=True)


def _poll_pods(poll: Poll) -> None:
    """Only the exits are kept of each page, so no pod is ever stored."""
    if not poll.cluster.pods:
        raise NotInstalled("Off. Switch on “Watch Pods” in the cluster's settings.")

    def parse(changes: Sequence[Change]) -> list[recording.Exit]:
        return [
            recording.Exit(exit, change.type != "ADDED")
            for change in changes
            for exit in exits_of(poll.cluster, change.object)
        ]

    def finish_list(namespace: str, began: datetime) -> None:
        recording.record_pods_listed(poll)

    store = partial(recording.record_polled_exits, poll)
    Follower(poll, _POD_API, store, finish_list, parse=parse, notes_changes=False).follow()


def _store_pods(cluster: Cluster, pods: Sequence[Object], captured_at: datetime) -> Tally:
    exits = [exit for pod in pods for exit in exits_of(cluster, pod)]
    news = len({(it.namespace, it.name) for it in record_moments(cluster, exits)})
    return Tally(stored=news, known=len({(it.namespace, it.name) for it in exits}) - news)


def _file_kind(kind: Kind) -> FileKind:
    """A file adds to the history even where polls give the present state."""
    store = partial(recording.record_from_file, kind)
    return FileKind(kind.group, kind.name, kind.plural, store, newest_time, source=SOURCE_OF[kind])


PODS = Collector("pods", "Pods", _poll_pods, namespaced=True, may_be_denied=True)
FILE_KINDS = [
    *map(_file_kind, FIELDS),
    FileKind("", POD.name, POD.plural, _store_pods, newest_exit, source=PODS.name),
]

from collections.abc import Sequence
from contextlib import suppress

from django.utils import timezone

from collectors.api.errors import NotInstalled
from collectors.api.follow import Change, Follower
from collectors.api.polling import Collector, Poll
from collectors.api.resources import Resource
from collectors.formats.decoding import dig, text_at
from collectors.kubelet.config.openshift import GROUP
from collectors.kubelet.parse import newest_time
from collectors.kubelet.store import forget, forget_unlisted, mark_whole, store_objects
from collectors.subjects.file_kinds import FileKind

NODES = Resource("", "v1", "nodes", "Node", namespaced=False)


def collect(poll: Poll) -> None:
    """The configs come first, so that they are checked even where the rest is denied."""
    _list(poll, poll.client.find(GROUP, "kubeletconfigs"))
    with suppress(NotInstalled):
        _list(poll, poll.client.find(GROUP, "machineconfigpools"))
    _follow_nodes(poll)


def _list(poll: Poll, resource: Resource) -> None:
    """There are a handful, so a list costs less than the second that a watch takes."""
    objects = list(poll.client.objects(resource))
    with poll.commit():
        store_objects(poll.cluster, objects, poll.started)
        forget_unlisted(poll.cluster, resource.kind, poll.started)


def _follow_nodes(poll: Poll) -> None:
    cluster = poll.cluster

    def store(changes: Sequence[Change]) -> None:
        last = {text_at(change.object, "metadata", "name"): change for change in changes}
        gone = {name for name, change in last.items() if change.type == "DELETED"}
        present = [change.object for name, change in last.items() if name not in gone]
        store_objects(cluster, present, timezone.now())
        forget(cluster, NODES.kind, gone)

    Follower(poll, NODES, store, lambda _, since: forget_unlisted(cluster, "Node", since)).follow()
    if not poll.behind:
        with poll.commit():
            mark_whole(cluster, NODES.kind, poll.started)


SOURCE = Collector("kubeletconfigs", "Kubelet configs", collect)
FILE_KINDS = [
    FileKind(
        GROUP,
        "KubeletConfig",
        "kubeletconfigs",
        store_objects,
        newest_time,
        resembles=lambda item: bool(dig(item, "spec", "kubeletConfig")),
    ),
    FileKind(
        GROUP,
        "MachineConfigPool",
        "machineconfigpools",
        store_objects,
        newest_time,
        resembles=lambda item: bool(dig(item, "spec", "machineConfigSelector")),
    ),
    FileKind(
        "",
        "Node",
        "nodes",
        store_objects,
        newest_time,
        resembles=lambda item: bool(dig(item, "status", "nodeInfo")),
    ),
]

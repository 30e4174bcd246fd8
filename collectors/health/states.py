"""These functions read the states that an object is in, which is what the timeline follows."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import NamedTuple

from collectors.clusters.models import Cluster
from collectors.fields import digest
from collectors.findings.models import Change, ChangeTone, Lane
from collectors.formats.decoding import Object, dig, number_at, objects_at, parse_time, text_at
from collectors.formats.formatting import listed
from collectors.health import nodes
from collectors.objects.conditions import condition_among
from collectors.objects.kinds import CLUSTER_VERSION, KUBELET_CONFIG, NODE, POOL, Kind
from collectors.objects.store import MAX_NAME
from collectors.upgrades.kinds import OPERATOR

# These are the names of the states that aren't conditions.
VERSION, CONFIG, BOOT, CORDONED, PAUSED = "version", "config", "boot ID", "Cordoned", "Paused"
UPDATING, PRESENCE = "Updating", "presence"

# A condition has these tones while it is True, and while it is False. Any other has none.
_OK, _BUSY, _WARN, _BAD = ChangeTone.OK, ChangeTone.BUSY, ChangeTone.WARN, ChangeTone.BAD
# The node problem detector sets these conditions.
_NODE_PROBLEMS = (
    *("KernelDeadlock", "ReadonlyFilesystem", "FrequentUnregisterNetDevice"),
    *("FrequentKubeletRestart", "FrequentContainerdRestart"),
)
_TONES = {
    **dict.fromkeys(["Available", "Ready"], (_OK, _BAD)),
    **dict.fromkeys(["Failing", "Degraded", "NodeDegraded", "RenderDegraded"], (_BAD, _OK)),
    **dict.fromkeys([*nodes.PRESSURES, *_NODE_PROBLEMS, CORDONED, PAUSED], (_WARN, _OK)),
    **dict.fromkeys(["Progressing", UPDATING], (_BUSY, _OK)),
    **dict.fromkeys(["Updated", "Upgradeable"], (_OK, ChangeTone.NONE)),
}


class State(NamedTuple):
    """`since` is the object's own time for the value, if it has one."""

    what: str
    value: str
    since: datetime | None = None
    message: str = ""

    @property
    def tone(self) -> ChangeTone:
        if_true, if_false = _TONES.get(self.what, (ChangeTone.NONE, ChangeTone.NONE))
        if self.value == "Unknown":
            return _BAD if if_false == _BAD else ChangeTone.NONE
        return if_true if self.value == "True" else if_false


def _conditions(item: Object) -> Iterator[State]:
    """If a type is listed twice, the first counts, as it does everywhere else."""
    entries = objects_at(item, "status", "conditions")
    for name in filter(None, dict.fromkeys(text_at(entry, "type") for entry in entries)):
        found = condition_among(entries, name)
        yield State(name, found.status, found.since, found.message.strip() or found.reason)


def operator_version(operator: Object) -> str:
    versions = objects_at(operator, "status", "versions")
    return next((text_at(it, "version") for it in versions if it.get("name") == "operator"), "")


def _operator(item: Object) -> Iterator[State]:
    yield from _conditions(item)
    yield State(VERSION, operator_version(item))


def _pool(item: Object) -> Iterator[State]:
    rendered = text_at(item, "spec", "configuration", "name")
    yield State(CONFIG, rendered, message="A new config was rendered.")
    yield State(PAUSED, str(dig(item, "spec", "paused") is True))
    yield from _conditions(item)


def _kubelet_config(item: Object) -> Iterator[State]:
    settings = dig(item, "spec", "kubeletConfig")
    names = sorted(settings) if isinstance(settings, dict) else []
    message = f"It sets {listed(names, 8)}." if names else ""
    if created := created_at(item):
        yield State(PRESENCE, "Created", created, message)
    if generation := number_at(item, "metadata", "generation"):
        # The server dates each manager's last write. In generation 1, that is only the creation.
        writes = objects_at(item, "metadata", "managedFields")
        times = (parse_time(it.get("time")) for it in writes if dig(it, "fieldsV1", "f:spec"))
        edited = max(filter(None, times), default=None) if generation > 1 else None
        yield State("generation", str(generation), edited, message)


def _node(item: Object) -> Iterator[State]:
    if created := created_at(item):
        yield State(PRESENCE, "Joined", created)
    if nodes.current_config(item):
        yield State(UPDATING, str(nodes.is_updating(item)))
        yield State(CONFIG, nodes.current_config(item))
    yield State(CORDONED, str(nodes.is_cordoned(item)), nodes.cordoned_at(item))
    yield State(BOOT, text_at(item, "status", "nodeInfo", "bootID"), message="The node rebooted.")
    yield State(VERSION, nodes.kubelet_version(item), message="The kubelet's version changed.")
    yield from _conditions(item)


def created_at(item: Object) -> datetime | None:
    return parse_time(dig(item, "metadata", "creationTimestamp"))


class Followed(NamedTuple):
    lane: Lane
    states_of: Callable[[Object], Iterator[State]]
    # This is the word for an object of the kind that no longer exists.
    gone: str = "Deleted"


FOLLOWED: dict[Kind, Followed] = {
    CLUSTER_VERSION: Followed(Lane.VERSION, _conditions),
    OPERATOR: Followed(Lane.OPERATORS, _operator),
    POOL: Followed(Lane.POOLS, _pool),
    KUBELET_CONFIG: Followed(Lane.POOLS, _kubelet_config),
    NODE: Followed(Lane.NODES, _node, "Left"),
}


def change_of(kind: Kind, cluster: Cluster, name: str, state: State, time: datetime) -> Change:
    return Change(
        series=digest(cluster.pk, kind.name, name, state.what),
        time=time,
        reported_at=state.since,
        lane=FOLLOWED[kind].lane,
        kind=kind.name,
        name=name,
        what=state.what[:MAX_NAME],
        after=state.value[:MAX_NAME],
        message=state.message,
        tone=state.tone,
        node=name if kind is NODE else "",
    )

"""This lists a cluster's nodes and pools for its page, with those in trouble first."""

from typing import Any, NamedTuple

from collectors.clusters.trust import trust_in
from collectors.formats.decoding import Object
from collectors.formats.labels import labels_of
from collectors.health import nodes
from collectors.health.parts import Parts, name_of
from collectors.health.sources import SOURCE_OF
from collectors.objects.conditions import condition
from collectors.objects.kinds import NODE, POOL
from collectors.subjects.summary import Summary, Tone

SHOWN_NODES, MOST_NODES = 8, 200
_ROLE = "node-role.kubernetes.io/"
_POOL_TONES = {"degraded": Tone.BAD, "paused": Tone.WARN, "updating": Tone.WARN, "updated": Tone.OK}


class NodeRow(NamedTuple):
    name: str
    state: Summary
    # This is the node's pool, or else its roles.
    role: str
    kubelet: str


def machines_of(parts: Parts) -> dict[str, Any]:
    """Return the context for `fleet/_machines.html`."""
    of_nodes, of_pools = (trust_in(parts.cluster, [SOURCE_OF[kind]]) for kind in (NODE, POOL))
    rows = [
        NodeRow(
            name_of(it), _state(it).given(of_nodes), _role(parts, it), nodes.kubelet_version(it)
        )
        for it in parts.items(NODE)
    ]
    rows.sort(key=lambda row: -row.state.tone)
    pools = [
        (pool, Summary(_POOL_TONES.get(state, Tone.UNKNOWN), state.capitalize()).given(of_pools))
        for pool in parts.pools
        for state in [pool.rollout.state]
    ]
    return {
        "nodes_are_read": parts.objects[NODE].is_read,
        "node_count": len(rows),
        "nodes": rows[:SHOWN_NODES],
        "more_nodes": rows[SHOWN_NODES:MOST_NODES],
        "unlisted_nodes": max(0, len(rows) - MOST_NODES),
        "pools": pools,
    }


def _state(node: Object) -> Summary:
    ready = condition(node, "Ready").status
    remarks = [name for name in nodes.PRESSURES if condition(node, name).status == "True"]
    remarks += ["cordoned"] * nodes.is_cordoned(node) + ["updating"] * nodes.is_updating(node)
    if ready == "True":
        return Summary(Tone.WARN if remarks else Tone.OK, ", ".join(["Ready", *remarks]))
    if not ready:
        return Summary(Tone.UNKNOWN, "Unknown")
    return Summary(Tone.BAD, ", ".join(["Not ready", *remarks]))


def _role(parts: Parts, node: Object) -> str:
    roles = [key.removeprefix(_ROLE) for key in labels_of(node) if key.startswith(_ROLE)]
    return parts.pool_of.get(name_of(node)) or ", ".join(sorted(roles))

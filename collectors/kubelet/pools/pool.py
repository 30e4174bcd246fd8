"""This reads a MachineConfigPool: its selectors, its MachineConfigs and its rollout."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from collectors.formats.decoding import Object, dig, objects_at, text_at
from collectors.formats.labels import Selector, labels_at
from collectors.kubelet.pools.node import Node

BUILT_IN = ("master", "worker")
CONTROL_PLANE = ("master", "arbiter")

_ROLE = "machineconfiguration.openshift.io/role"
_GENERATED = re.compile(r"99-.*-kubelet(?:-[0-9]+)?$")


@dataclass(frozen=True)
class Rollout:
    """The `state` is degraded, paused, updating or updated, or unknown if there is no status."""

    state: str = "unknown"
    machines: int | None = None
    updated: int | None = None
    message: str = ""


@dataclass(frozen=True)
class Pool:
    """An assumed pool wasn't seen: it is built in, or stands for whatever a selector picks."""

    name: str
    labels: dict[str, str]
    node_selector: Selector = field(default_factory=Selector)
    config_selector: Selector = field(default_factory=Selector)
    max_unavailable: str = "1"
    rollout: Rollout = field(default_factory=Rollout)
    # These are the names of its MachineConfigs. There are none if the pool doesn't list them.
    machine_configs: tuple[str, ...] = ()
    is_assumed: bool = False
    # The operator writes these gates, from the cluster's FeatureGate, into the pool's kubelets.
    feature_gates: dict[str, bool] = field(default_factory=dict)

    @property
    def is_control_plane(self) -> bool:
        return self.name in CONTROL_PLANE

    @property
    def selects_masters(self) -> bool:
        """Say whether this is a custom pool of control-plane nodes."""
        return any(
            one.key == "node-role.kubernetes.io/master" and one.operator in ("In", "Exists")
            for one in self.node_selector.requirements
        )

    @property
    def generated(self) -> list[str]:
        """Return the names of the pool's MachineConfigs that came from KubeletConfigs."""
        return list(filter(_GENERATED.match, self.machine_configs))

    def inherits_from(self, other: "Pool") -> bool:
        """Say whether it takes the MachineConfigs that are generated for another pool."""
        return other.name != self.name and self.config_selector.matches({_ROLE: other.name})

    def at_a_time(self, machines: int) -> int:
        match = re.fullmatch(r"(\d{1,9})(%?)", self.max_unavailable, re.ASCII)
        if match is None:
            return 1
        return max(1, min(machines, int(match[1]) * machines // 100 if match[2] else int(match[1])))


def stock_labels(pool: str) -> dict[str, str]:
    if pool not in BUILT_IN:
        return {}
    return {
        "machineconfiguration.openshift.io/mco-built-in": "",
        f"pools.operator.machineconfiguration.openshift.io/{pool}": "",
    }


def parse_pool(body: Object) -> Pool:
    name = text_at(body, "metadata", "name")
    # A manifest in git may only add to a built-in pool. One from a cluster has all its labels.
    stock = {} if dig(body, "status") else stock_labels(name)
    role = {"matchLabels": {f"node-role.kubernetes.io/{name}": ""}} if stock else None
    sources = [text_at(one, "name") for one in objects_at(body, "spec", "configuration", "source")]
    return Pool(
        name,
        stock | labels_at(body, "metadata", "labels"),
        Selector.of(dig(body, "spec", "nodeSelector") or role),
        Selector.of(dig(body, "spec", "machineConfigSelector")),
        str(dig(body, "spec", "maxUnavailable") or 1),
        _rollout(body),
        tuple(sources),
    )


def nodes_by_pool(pools: Sequence[Pool], nodes: Iterable[Node]) -> dict[str, list[Node]]:
    """A node that several pools select belongs to master, else to a custom pool, else worker."""
    ranked = sorted(pools, key=lambda pool: (pool.name != "master", pool.name == "worker"))
    members: dict[str, list[Node]] = {pool.name: [] for pool in pools}
    for node in nodes:
        home = next((pool for pool in ranked if pool.node_selector.matches(node.labels)), None)
        if home and node.labels.get("kubernetes.io/os") != "windows":
            members[home.name].append(node)
    return members


def _rollout(body: Object) -> Rollout:
    holding = {
        text_at(condition, "type"): text_at(condition, "message")
        for condition in objects_at(body, "status", "conditions")
        if condition.get("status") == "True"
    }
    faults = [message for type, message in holding.items() if type.endswith("Degraded")]
    states = {
        "degraded": bool(faults),
        "paused": dig(body, "spec", "paused") is True,
        "updating": "Updating" in holding,
        "updated": "Updated" in holding,
    }
    counts = (dig(body, "status", key) for key in ("machineCount", "updatedMachineCount"))
    machines, updated = (it if type(it) is int and 0 <= it < 2**31 else None for it in counts)
    state = next((state for state, holds in states.items() if holds), "unknown")
    return Rollout(state, machines, updated, next(filter(None, faults), ""))

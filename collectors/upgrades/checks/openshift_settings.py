"""These two checks find settings that block an upgrade: a feature set, and OpenShiftSDN."""

from collections.abc import Iterator

from collectors.formats.decoding import Object, dig, text_at
from collectors.formats.releases import Minor
from collectors.objects.kinds import FEATURE_GATE
from collectors.upgrades.check import Check
from collectors.upgrades.facts import Facts
from collectors.upgrades.kinds import NETWORK, NETWORK_CONFIG
from collectors.upgrades.obstacles import Obstacle, Result, Rule, named
from collectors.upgrades.route import Route

SDN_GOES_IN = Minor(4, 17)

NO_UPGRADE = Rule(
    "feature-set",
    Result.BLOCK,
    "The feature set is {key}",
    "This can't be undone. Build a new cluster, and move the workloads to it.",
)
SDN = Rule(
    "openshift-sdn",
    Result.BLOCK,
    "The network plugin is OpenShiftSDN",
    "Migrate to OVN-Kubernetes.",
)
MIGRATING = Rule(
    "network-migration",
    Result.BLOCK,
    "A network migration is under way",
    "Finish it, and clear the Network's `spec.migration`.",
)
NO_PLUGIN = Rule(
    "network-plugin-unknown",
    Result.UNKNOWN,
    "The network plugin isn't known",
    "Look it up with `oc get networks.operator.openshift.io cluster -o yaml`.",
)


def find_feature_set(facts: Facts, route: Route) -> Iterator[Obstacle]:
    gate = facts.one(FEATURE_GATE)
    name = text_at(gate, "spec", "featureSet")
    is_okd = "okd" in facts.cluster.openshift_version
    if name not in ("", "Default") and not (name == "OKD" and is_okd):
        yield NO_UPGRADE.on(
            gate, f"With {name}, the cluster refuses every minor upgrade.", key=name
        )


def find_network(facts: Facts, route: Route) -> Iterator[Obstacle]:
    network, hop = _network(facts), route.crossing(SDN_GOES_IN)
    migration = dig(network, "spec", "migration") or dig(network, "status", "migration")
    if hop and _plugin_of(network) == "OpenShiftSDN":
        yield SDN.on(
            network, f"{SDN_GOES_IN} has no OpenShiftSDN, so the operator refuses it.", hop
        )
    elif hop and text_at(migration, "networkType"):
        yield MIGRATING.on(network, f"The operator refuses {SDN_GOES_IN} until it has ended.", hop)
    elif hop and facts.is_read(NETWORK) and not _plugin_of(network):
        yield NO_PLUGIN.on(named("Network", "cluster"), "No Network names one.", hop)


def _network(facts: Facts) -> Object:
    return facts.one(NETWORK) or facts.one(NETWORK_CONFIG)


def _plugin_of(network: Object) -> str:
    operators = text_at(network, "spec", "defaultNetwork", "type")
    return (
        operators
        or text_at(network, "status", "networkType")
        or text_at(network, "spec", "networkType")
    )


def _away_from_4_17(facts: Facts, route: Route) -> str:
    is_away = bool(route.running.number) and not route.crossing(SDN_GOES_IN)
    return f"Only the hop to {SDN_GOES_IN} depends on the network plugin." * is_away


FEATURE_SET = Check(
    *("feature-set", "Feature set", find_feature_set),
    lambda facts, route: "No feature set that forbids upgrades is on.",
    needs=[FEATURE_GATE],
    only_openshift=True,
    only_minor_hops=True,
)
NETWORK_PLUGIN = Check(
    *("network-plugin", "Network plugin", find_network),
    lambda facts, route: f"The network plugin is {_plugin_of(_network(facts))}.",
    needs=[NETWORK],
    has_enough=lambda facts: bool(_plugin_of(_network(facts))),
    needs_version=True,
    only_openshift=True,
    exemption=_away_from_4_17,
)

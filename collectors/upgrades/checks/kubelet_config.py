"""This check runs the kubelet rules on the cluster's KubeletConfigs, in each hop's release."""

from collections.abc import Iterator
from dataclasses import replace

from collectors.formats.formatting import counted
from collectors.kubelet.config.fields import NEWEST
from collectors.kubelet.inventory import Inventory
from collectors.manifests.report import Effect, ManifestFinding
from collectors.objects.kinds import KUBELET_CONFIG
from collectors.upgrades.check import Check
from collectors.upgrades.facts import Facts
from collectors.upgrades.obstacles import Obstacle, Result, Rule, named
from collectors.upgrades.route import Route

BREAKS = Rule("kubelet-breaks", Result.BLOCK, "KubeletConfig {object} stops the kubelet", "")
STOPS_POOL = Rule(
    "kubelet-stops-pool", Result.BLOCK, "KubeletConfig {object} holds up its pool", ""
)
CHANGES = Rule(
    "kubelet-changes", Result.WARN, "KubeletConfig {object} won't work as it is meant to", ""
)
TOO_NEW = Rule(
    "kubelet-rules-too-old",
    Result.UNKNOWN,
    "The kubelet rules don't know {key}",
    "Upgrade Watchkeeper.",
)
UNEXPLAINED = Rule(
    "unexplained-config",
    Result.UNKNOWN,
    "Pool {object} has a kubelet config that nothing explains",
    "Add the KubeletConfig to the snapshot, or delete the MachineConfig that was left behind.",
)


def find(facts: Facts, route: Route) -> Iterator[Obstacle]:
    """A warning that holds already has nothing to do with the upgrade, and is left out."""
    now, url = facts.kubelets_at(), f"/kubelet/?cluster={facts.cluster.name}"
    for item in now.unexplained_configs:
        yield UNEXPLAINED.on(named("MachineConfigPool", item.object), item.reason, url=url)
    if not now.layout.configs:
        return
    known, seen = {_place(it) for it in now.report.findings}, set()
    for hop in route.hops:
        if hop.number and not (hop.kubernetes and hop.kubernetes <= NEWEST):
            message = f"They go up to Kubernetes {NEWEST}."
            yield TOO_NEW.on(named("Cluster", facts.cluster.name), message, hop, str(hop))
            return
        then = now if route.is_patch else facts.kubelets_at(hop.kubernetes)
        for finding in sorted(then.report.findings):
            rule, place = _rule_for(finding, then), _place(finding)
            is_old_warning = place in known and finding.effect in (Effect.IGNORED, Effect.RISKY)
            if (rule, place) not in seen and not is_old_warning:
                seen.add((rule, place))
                rule = replace(rule, fix=finding.advice, is_reported_elsewhere=place in known)
                config, key = (
                    named("KubeletConfig", finding.object),
                    f"{finding.rule} {finding.field}",
                )
                yield rule.on(
                    config, f"{finding.field}: {finding.message}", hop, key, url * (place in known)
                )


def _place(finding: ManifestFinding) -> tuple[str, str, str]:
    return finding.object, finding.rule, finding.field


def _rule_for(finding: ManifestFinding, inventory: Inventory) -> Rule:
    if finding.effect is Effect.BREAKS_NODE:
        return BREAKS
    blockers = {config.name for state in inventory.pools for config in state.blockers}
    return (
        STOPS_POOL if finding.effect is Effect.REFUSED and finding.object in blockers else CHANGES
    )


def evidence(facts: Facts, route: Route) -> str:
    count = len(facts.items(KUBELET_CONFIG))
    if not count:
        return "The cluster has no KubeletConfigs."
    return (
        f"The rules of {route.destination} find nothing new in {counted(count, 'KubeletConfig')}."
    )


CHECK = Check(
    *("kubelet-config", "Kubelet configs", find, evidence),
    needs=[KUBELET_CONFIG],
    has_enough=lambda facts: not facts.kubelets_at().lacks_configs,
    needs_version=True,
    only_openshift=True,
)

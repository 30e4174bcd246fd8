"""This check reads what ClusterVersion says: its conditions, its overrides and its offers."""

from collections.abc import Iterator
from dataclasses import replace

from collectors.formats.decoding import Object, objects_at, text_at
from collectors.formats.formatting import listed
from collectors.formats.releases import Minor
from collectors.objects.conditions import condition
from collectors.objects.kinds import CLUSTER_VERSION
from collectors.removals.readiness.rules import OPENSHIFT_5
from collectors.upgrades.check import Check
from collectors.upgrades.facts import Facts
from collectors.upgrades.obstacles import Obstacle, Result, Rule
from collectors.upgrades.offers import Offer, offers_in
from collectors.upgrades.route import Release, Route

OVERRIDES_ALLOW_PATCHES_FROM = Minor(4, 22)
FIRST_WITH_A_PATH_TO_5 = Release(Minor(1, 35), Minor(4, 22), 17)

_MEND = "Mend the cause that the message names. `oc adm upgrade` shows it too."
NOT_UPGRADEABLE = Rule(
    *("not-upgradeable", Result.BLOCK, "ClusterVersion has Upgradeable=False", _MEND),
    is_reported_elsewhere=True,
    follows_from=(
        *("cluster-operators", "pools", "olm-operators", "feature-set", "network-plugin"),
        *("admin-gate", "override", "update-unfinished"),
    ),
)
FAILING = Rule(
    *("failing", Result.BLOCK, "ClusterVersion has Failing=True", _MEND),
    follows_from=("cluster-operators", "pools"),
)
INVALID = Rule("invalid", Result.BLOCK, "ClusterVersion is invalid", _MEND)
UNFINISHED = Rule(
    "update-unfinished", Result.BLOCK, "An update has not finished", "Wait for it, or repair it."
)
# The health subject reports an update that stalls or fails.
UNDER_WAY = replace(UNFINISHED, is_routine=True)
OVERRIDE = Rule(
    "override",
    Result.BLOCK,
    "ClusterVersion leaves a component unmanaged",
    "Remove the entry from `spec.overrides`.",
)
UNREPORTED = Rule(
    "cluster-version-unreported",
    Result.UNKNOWN,
    "ClusterVersion doesn't say how the cluster is",
    "Check the cluster-version operator. For a snapshot, add the object as the cluster has it.",
)
NO_UPDATES = Rule(
    "no-update-list",
    Result.WARN,
    "The cluster has no list of updates",
    "Set a channel, and let the cluster reach an update service.",
    is_routine=True,
)
NOT_OFFERED = Rule(
    "not-offered",
    Result.WARN,
    "{key} is not on offer",
    "Switch to a channel that has it, or take the newest patch of this release first.",
    is_routine=True,
)
NOT_RECOMMENDED = Rule(
    "not-recommended",
    Result.WARN,
    "{key} is not recommended for the cluster",
    "Wait for another patch, or accept the risk with `--allow-not-recommended`.",
)


def find(facts: Facts, route: Route) -> Iterator[Obstacle]:
    for item in facts.items(CLUSTER_VERSION):
        if not objects_at(item, "status", "conditions"):
            yield UNREPORTED.on(item, "It has no conditions.")
        yield from _refusals(item, route)
        yield from _offer(item, route)


def _refusals(item: Object, route: Route) -> Iterator[Obstacle]:
    if (upgradeable := condition(item, "Upgradeable")).status == "False" and not route.is_patch:
        yield NOT_UPGRADEABLE.on(item, upgradeable.explanation)
    for rule, name in ((FAILING, "Failing"), (INVALID, "Invalid"), (UNDER_WAY, "Progressing")):
        if (found := condition(item, name)).status == "True":
            yield rule.on(item, found.explanation)
    for latest in objects_at(item, "status", "history")[:1]:
        if latest.get("state") == "Partial" and condition(item, "Progressing").status != "True":
            yield UNFINISHED.on(item, f"The update to {text_at(latest, 'version')} is partial.")
    allows_patch = (route.running.openshift or Minor(4, 0)) >= OVERRIDES_ALLOW_PATCHES_FROM
    overrides = [it for it in objects_at(item, "spec", "overrides") if it.get("unmanaged") is True]
    if overrides and not (route.is_patch and allows_patch):
        names = listed([f"{text_at(it, 'kind')} {text_at(it, 'name')}" for it in overrides])
        yield OVERRIDE.on(item, f"The cluster refuses to update while it doesn't manage {names}.")


def _offer(item: Object, route: Route) -> Iterator[Obstacle]:
    """Only the first hop's offers can be seen, as the lists are for the release that runs."""
    hop, retrieved, offers = route.hops[0], condition(item, "RetrievedUpdates"), offers_in(item)
    if retrieved.status != "True" and (retrieved.status or not offers):
        why = retrieved.explanation if retrieved.status else "It has retrieved none."
        yield NO_UPDATES.on(item, f"Known risks of {hop} can't be seen. {why}")
    elif hop.openshift and not (matching := offers_for(hop, offers)):
        channel = text_at(item, "spec", "channel") or "of the cluster"
        needs = f" It is reached from {FIRST_WITH_A_PATH_TO_5}." * (hop.openshift == OPENSHIFT_5)
        yield NOT_OFFERED.on(
            item, f"The channel {channel} has no update to it.{needs}", key=str(hop)
        )
    elif hop.openshift and not any(offer.is_recommended for offer in matching):
        newest = matching[0]
        risks = " ".join(f"{risk.name}: {risk.message} {risk.url}".strip() for risk in newest.risks)
        which = (
            ""
            if hop.patch is not None
            else f", the {'newest' if matching[1:] else 'only one'} on offer,"
        )
        message = f"{newest.version}{which} has risks that apply here. {risks}"
        yield NOT_RECOMMENDED.on(item, message.strip(), key=str(hop))


def offers_for(hop: Release, offers: list[Offer]) -> list[Offer]:
    return [it for it in offers if it.minor == hop.openshift and hop.patch in (None, it.patch)]


def evidence(facts: Facts, route: Route) -> str:
    offers = offers_for(route.hops[0], offers_in(facts.one(CLUSTER_VERSION, "version")))
    best = next((f", and recommends {it.version}" for it in offers if it.is_recommended), "")
    return f"ClusterVersion has no condition or override that refuses an update{best}."


CHECK = Check(
    *("cluster-version", "ClusterVersion", find, evidence),
    needs=[CLUSTER_VERSION],
    only_openshift=True,
)

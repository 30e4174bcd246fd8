"""This check finds ClusterOperators at which an update would stop, or that refuse one."""

from collections.abc import Iterator
from dataclasses import replace

from collectors.formats.decoding import dig, text_at
from collectors.formats.formatting import counted
from collectors.formats.releases import minor_of
from collectors.objects.conditions import condition
from collectors.upgrades.check import Check
from collectors.upgrades.facts import Facts
from collectors.upgrades.kinds import CLOUD_CREDENTIAL, OPERATOR
from collectors.upgrades.obstacles import Obstacle, Result, Rule
from collectors.upgrades.route import Route

UPGRADEABLE_TO = "cloudcredential.openshift.io/upgradeable-to"

_MEND = "Mend the cause that the message names."
# These operators report what other checks find for themselves.
_CHECKS_BEHIND = {
    "config-operator": ("feature-set",),
    "kube-apiserver": ("version-skew",),
    "machine-config": ("pools", "node-runtime"),
    "network": ("network-plugin",),
    "operator-lifecycle-manager": ("olm-operators",),
}

UNAVAILABLE = Rule("operator-unavailable", Result.BLOCK, "Operator {object} is unavailable", _MEND)
DEGRADED = Rule("operator-degraded", Result.BLOCK, "Operator {object} is degraded", _MEND)
REFUSES = Rule("operator-refuses", Result.BLOCK, "Operator {object} has Upgradeable=False", _MEND)
MANUAL_CREDENTIALS = Rule(
    "manual-credentials",
    Result.BLOCK,
    "Manual cloud credentials aren't marked as ready",
    f"Renew the credentials for the release, then set the annotation `{UPGRADEABLE_TO}` to it.",
)


def find(facts: Facts, route: Route) -> Iterator[Obstacle]:
    for operator in facts.items(OPERATOR):
        behind = _CHECKS_BEHIND.get(text_at(operator, "metadata", "name"), ())
        available, degraded, upgradeable = (
            condition(operator, name) for name in ("Available", "Degraded", "Upgradeable")
        )
        if available.status != "True":
            yield UNAVAILABLE.on(operator, f"An update stops at it. {available.explanation}")
        # An update waits for Degraded=False. An operator that reports nothing is listed once.
        if degraded.status != "False" and (degraded.status or available.status):
            why = degraded.explanation if degraded.status else "It has no Degraded condition."
            message = f"An update stops at it. {why}"
            yield replace(DEGRADED, follows_from=behind).on(operator, message)
        if upgradeable.status == "False" and not route.is_patch:
            yield replace(REFUSES, follows_from=behind).on(operator, upgradeable.explanation)
    yield from _credentials(facts, route)


def _credentials(facts: Facts, route: Route) -> Iterator[Obstacle]:
    item = facts.one(CLOUD_CREDENTIAL)
    if dig(item, "spec", "credentialsMode") == "Manual" and not route.is_patch:
        marked = minor_of(text_at(item, "metadata", "annotations", UPGRADEABLE_TO))
        hops = (it for it in route.hops if not marked or (it.openshift or marked) > marked)
        if hop := next(hops, None):
            message = f"In Manual mode, the operator refuses {hop} until its annotation allows it."
            yield MANUAL_CREDENTIALS.on(item, message, hop)


def evidence(facts: Facts, route: Route) -> str:
    count = len(facts.items(OPERATOR))
    if not count:
        return "The cluster has no ClusterOperators."
    return (
        f"It has {counted(count, 'operator')}. Each is available, and none is degraded or refuses."
    )


CHECK = Check(
    "cluster-operators", "Cluster operators", find, evidence, needs=[OPERATOR], only_openshift=True
)

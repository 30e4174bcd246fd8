"""This check gives the removals subject's verdict, which covers OpenShift's admin gates too."""

from collections.abc import Iterator
from dataclasses import replace

from django.utils.http import urlencode

from collectors.formats.formatting import counted
from collectors.removals.readiness.api_use import ApiUse
from collectors.removals.readiness.callers import Standing
from collectors.removals.readiness.rules import Verdict
from collectors.removals.readiness.verdict import Readiness, assess
from collectors.upgrades.check import Check
from collectors.upgrades.checks.cluster_version import NOT_UPGRADEABLE
from collectors.upgrades.facts import Facts
from collectors.upgrades.obstacles import Obstacle, Result, Rule, named
from collectors.upgrades.route import Route


def _rule(
    name: str, result: Result, title: str, fix: str = "", *, is_waivable: bool = True
) -> Rule:
    return Rule(name, result, title, fix, is_reported_elsewhere=True, is_waivable=is_waivable)


CALLER = _rule(
    "caller", Result.BLOCK, "{key} calls an API that is being removed", is_waivable=False
)
HELM_RELEASE = _rule(
    "helm-release", Result.BLOCK, "Helm release {object} uses an API that is being removed"
)
GATE = _rule("admin-gate", Result.BLOCK, "Admin gate {key} is open")
UNSURE = _rule(
    "readiness",
    Result.UNKNOWN,
    "{key}",
    "The cluster's Removals page has the evidence.",
    is_waivable=False,
)

_RESULTS = {Standing.BLOCKS: Result.BLOCK, Standing.WAIVED: Result.WAIVED}


def find(facts: Facts, route: Route) -> Iterator[Obstacle]:
    readiness, name = assess(facts.removals, route.target), facts.cluster.name
    query = f"?{urlencode({'target': str(route.target)})}" if route.target else ""
    url = f"/removals/clusters/{name}/{query}"
    for use in readiness.in_use:
        yield from _users_of(use, readiness, route, url)
    for gate in facts.removals.gates:
        rule = replace(GATE, fix=f"Do what the gate asks, then acknowledge it: `{gate.command}`")
        config_map = named("ConfigMap", "admin-gates", "openshift-config-managed")
        yield rule.on(config_map, gate.text, key=gate.key, url=url)
    if why := facts.removals.not_upgradeable:
        yield NOT_UPGRADEABLE.on(named("ClusterVersion", "version"), why)
    for reason in readiness.reasons:
        if reason.verdict is Verdict.UNKNOWN:
            yield UNSURE.on(named("Cluster", name), reason.text, key=reason.brief, url=url)


def _users_of(use: ApiUse, readiness: Readiness, route: Route, url: str) -> Iterator[Obstacle]:
    if use.removed_in is None:
        return
    hop, goes = route.reaching(use.removed_in), f"It goes in {readiness.name(use.removed_in)}"
    for caller in use.callers:
        if result := _RESULTS.get(caller.standing):
            requests = f"{counted(caller.requests, 'request')} from {caller.user or caller.name}"
            waived = f" It is {caller.why}." * (result is Result.WAIVED)
            rule = replace(CALLER, result=result, fix=use.advice.text)
            message = f"{goes}, and had {requests}.{waived}"
            yield rule.on(named("API", str(use.api)), message, hop, caller.name, url)
    for release in use.writers.releases:
        namespace, _, name = release.partition("/")
        rule = replace(HELM_RELEASE, fix=f"Upgrade the release first. {use.advice.text}")
        message = f"It has {use.api}. {goes}, and `helm upgrade` will then fail."
        yield rule.on(named("Helm release", name, namespace), message, hop, str(use.api), url)


def evidence(facts: Facts, route: Route) -> str:
    return " ".join(assess(facts.removals, route.target).explanation)


CHECK = Check("removed-apis", "Removed APIs", find, evidence, only_minor_hops=True)

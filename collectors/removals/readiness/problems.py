"""This turns what blocks a cluster's next release into findings, and decides when each ends."""

from collections.abc import Iterator
from urllib.parse import quote, urlencode

from collectors.clusters.trust import FILES
from collectors.formats.formatting import counted
from collectors.removals.apis import Api
from collectors.removals.readiness.api_use import ApiUse
from collectors.removals.readiness.callers import Caller, Standing
from collectors.removals.readiness.coverage import coverage_of
from collectors.removals.readiness.evidence import HELM
from collectors.removals.readiness.verdict import Readiness
from collectors.removals.usage import TrafficSource
from collectors.subjects.judgement import Problem, Severity

CALLER, HELM_RELEASE = "removed-api-caller", "removed-api-in-helm"


def problems_in(readiness: Readiness, url: str) -> Iterator[Problem]:
    """`url` is the cluster's page. Titles name no release, so that they hold across the fleet."""
    for use in readiness.in_use:
        page = f"{url}apis/{quote(str(use.api))}/"
        for caller in use.callers_that(Standing.BLOCKS):
            yield _caller(readiness, use, caller, page)
        for release in use.writers.releases:
            yield _helm_release(readiness, use, release, page)
    for gate in readiness.evidence.gates:
        yield Problem(
            *("admin-gate", "ConfigMap", "openshift-config-managed", "admin-gates"),
            key=gate.key,
            severity=Severity.ERROR,
            title=f"Admin gate {gate.key} is open",
            message=gate.text or f"It blocks the upgrade to {readiness.target_name}.",
            fix=f"Do what the gate asks, then acknowledge it: `{gate.command}`",
            url=url,
            sources=["version", "admingates"],
        )
    if why := readiness.evidence.not_upgradeable:
        yield Problem(
            *("not-upgradeable", "ClusterVersion", "", "version"),
            severity=Severity.ERROR,
            title="ClusterVersion has Upgradeable=False",
            message=why,
            fix="Mend the cause that the message names. `oc adm upgrade` shows it too.",
            url=url,
            sources=["clusterversion"],
        )


def has_ended(readiness: Readiness, problem: Problem) -> bool:
    """Say whether evidence shows the end of a problem that is no longer reported."""
    evidence = readiness.evidence
    if problem.check not in (CALLER, HELM_RELEASE):
        return True
    if evidence.next_release is None:
        return False
    api = Api.named(problem.key if problem.check == HELM_RELEASE else problem.name)
    if not evidence.goes_by(api, evidence.next_release):
        return True
    if problem.check == HELM_RELEASE:
        return evidence.reads_helm and not evidence.awaits_helm
    if problem.details["last_hour"] >= evidence.first_hour:
        return True  # Its calls still count, so they were waived, named, or followed by silence.
    callers = [caller for use in readiness.in_use if use.api == api for caller in use.callers]
    if any(caller.activity.user == problem.key for caller in callers):
        return True
    may_be_unnamed = any(caller.user is None and caller.needs_work for caller in callers)
    return coverage_of(evidence, [api]).is_enough and not may_be_unnamed


def _caller(readiness: Readiness, use: ApiUse, caller: Caller, page: str) -> Problem:
    calls = f"{caller.name} calls" if caller.user else "Unnamed callers call"
    ask = "" if caller.user else "Upload an audit log, which names the callers. "
    seen_by = (FILES if it is TrafficSource.AUDIT else it.value for it in caller.activity.sources)
    return Problem(
        *(CALLER, "API", "", str(use.api)),
        key=caller.activity.user,
        severity=Severity.ERROR,
        title=f"{calls} {use.api}, which the next release removes",
        message=(
            f"{use.api} goes in {readiness.target_name}, and had "
            f"{counted(caller.requests, 'request')} from {caller.user or caller.name}."
        ),
        fix=ask + use.advice.text,
        url=f"{page}?{urlencode(caller.filter)}",
        since=caller.activity.first_call,
        sources=["version", *seen_by],
        details={"last_hour": caller.activity.last_hour},
    )


def _helm_release(readiness: Readiness, use: ApiUse, release: str, page: str) -> Problem:
    namespace, _, name = release.partition("/")
    return Problem(
        *(HELM_RELEASE, "Helm release", namespace, name),
        key=str(use.api),
        severity=Severity.ERROR,
        title=f"Helm release {release} uses {use.api}, which the next release removes",
        message=f"{use.api} goes in {readiness.target_name}, and `helm upgrade` will then fail.",
        fix=f"Upgrade the release first, to a chart without this version. {use.advice.text}",
        url=f"{page}#written",
        sources=["version", HELM],
    )

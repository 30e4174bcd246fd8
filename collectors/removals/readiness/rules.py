"""The reasons that there can be for a verdict."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from collectors.formats.formatting import counted, duration, listed
from collectors.formats.releases import Minor
from collectors.removals.apis import Api
from collectors.removals.readiness.api_use import ApiUse
from collectors.removals.readiness.callers import Standing
from collectors.removals.readiness.coverage import COUNTS_FEW_FROM, Coverage
from collectors.removals.readiness.evidence import Evidence
from collectors.removals.table import KNOWN_UNTIL
from collectors.removals.usage import TrafficSource


class Verdict(StrEnum):
    """Worst first."""

    BLOCKED = "blocked"
    UNKNOWN = "unknown"
    READY = "ready"

    @property
    def rank(self) -> int:
        return list(Verdict).index(self)


class Reason(NamedTuple):
    """`gist` fits in a table's cell."""

    verdict: Verdict
    gist: str
    text: str
    command: str = ""

    def __str__(self) -> str:
        return f"{self.text} To acknowledge it: {self.command}" if self.command else self.text


@dataclass(frozen=True)
class Upgrade:
    """`target` is None only where neither it nor the cluster's version was given."""

    evidence: Evidence
    target: Minor | None
    findings: list[ApiUse]
    at_risk: list[Api]
    coverage: Coverage

    @property
    def target_name(self) -> str:
        return self.evidence.name(self.target) if self.target else "the next release"


def _callers(upgrade: Upgrade) -> Iterator[Reason]:
    for finding in upgrade.findings:
        goes = f"{finding.api} goes in {upgrade.evidence.name(finding.removed_in or KNOWN_UNTIL)}"
        if blocking := finding.callers_that(Standing.BLOCKS):
            who = listed([caller.name for caller in blocking])
            requests = counted(sum(caller.requests for caller in blocking), "request")
            ask = " An audit log would name them." * any(not it.user for it in blocking)
            text = f"{goes}, and had {requests} from {who}.{ask}"
            yield Reason(Verdict.BLOCKED, "Still called", text)
        if releases := finding.writers.releases:
            text = f"{goes}, and Helm has it deployed in {listed(releases)}."
            yield Reason(Verdict.BLOCKED, "Deployed by Helm", text)
        unsure = finding.callers_that(Standing.UNKNOWN)
        for why in dict.fromkeys(caller.why for caller in unsure):
            who = listed([caller.name for caller in unsure if caller.why == why])
            text = f"{goes}, and is called by {who}: {why}."
            yield Reason(Verdict.UNKNOWN, why.partition(";")[0].capitalize(), text)


def _gates(upgrade: Upgrade) -> Iterator[Reason]:
    for gate in upgrade.evidence.gates:
        text = f"Admin gate {gate.key} is open. {gate.text}"
        yield Reason(Verdict.BLOCKED, "Admin gate open", text, gate.command)


def _upgradeable(upgrade: Upgrade) -> Iterator[Reason]:
    evidence = upgrade.evidence
    if evidence.not_upgradeable:
        text = f"ClusterVersion has Upgradeable=False: {evidence.not_upgradeable}"
        yield Reason(Verdict.BLOCKED, "Upgradeable=False", text)
    elif evidence.is_openshift and evidence.not_upgradeable is None:
        cause = evidence.problems.get("clusterversion", "ingest `oc get clusterversion -o json`")
        text = f"ClusterVersion can forbid an upgrade, and is unread: {cause}."
        yield Reason(Verdict.UNKNOWN, "ClusterVersion unread", text)


def _version(upgrade: Upgrade) -> Iterator[Reason]:
    cause = upgrade.evidence.problems.get("version")
    if upgrade.evidence.version is None:
        text = f"The cluster's version isn't known: {cause or 'ingest with --cluster-version'}."
        yield Reason(Verdict.UNKNOWN, "Version not known", text)
    elif cause:
        text = f"The cluster's version may have changed: {cause}."
        yield Reason(Verdict.UNKNOWN, "Version not current", text)


def _horizon(upgrade: Upgrade) -> Iterator[Reason]:
    if upgrade.target and upgrade.target > KNOWN_UNTIL:
        known = f"This Watchkeeper knows the removals up to Kubernetes {KNOWN_UNTIL}"
        text = f"{known}. For {upgrade.target}, upgrade Watchkeeper."
        yield Reason(Verdict.UNKNOWN, "Removals not known yet", text)


def _helm(upgrade: Upgrade) -> Iterator[Reason]:
    if upgrade.at_risk and (cause := upgrade.evidence.problems.get("helmreleases")):
        text = f"Helm releases are to be checked, but are unread: {cause}."
        yield Reason(Verdict.UNKNOWN, "Helm releases unread", text)


def _files(upgrade: Upgrade) -> Iterator[Reason]:
    if upgrade.at_risk and (cause := upgrade.evidence.problems.get("files")):
        text = f"{cause}. Calls may be missing: read a whole copy under a new cluster name."
        yield Reason(Verdict.UNKNOWN, "Files read in part", text)


def _coverage(upgrade: Upgrade) -> Iterator[Reason]:
    evidence, (total, by_source) = upgrade.evidence, upgrade.coverage
    if evidence.version is None:
        return
    seen = listed([f"{source.label} for {duration(time)}" for source, time in by_source.items()])
    undated = [str(api) for api in upgrade.at_risk if api in evidence.undated]
    if not upgrade.at_risk:
        text = f"{upgrade.target_name} removes nothing that this cluster serves."
        yield Reason(Verdict.READY, "Nothing is removed", text)
    elif by_source and total >= evidence.min_coverage:
        going = f"the {counted(len(upgrade.at_risk), 'API')} gone by {upgrade.target_name}"
        text = f"No caller of {going} stands in the way. Watched through {seen}."
        yield Reason(Verdict.READY, f"Watched for {duration(total)}", text)
    elif undated and TrafficSource.METRICS not in evidence.problems:
        called = f"/metrics counts calls to {listed(undated)}, but can't say how long ago"
        yield Reason(
            Verdict.UNKNOWN, "Undated calls", f"{called}. Keep polling, or add an audit log."
        )
    elif by_source:
        more = (
            f"It takes {duration(evidence.min_coverage)}, from further polls, dumps or audit logs"
        )
        text = f"Calls have been watched only through {seen}. {more}."
        yield Reason(Verdict.UNKNOWN, f"Watched for only {duration(total)}", text)
    else:
        yield Reason(Verdict.UNKNOWN, "Nothing is watching", _how_to_watch(evidence))


def _how_to_watch(evidence: Evidence) -> str:
    notes = ["Nothing is watching for calls."]
    notes += (
        f"{it.label}: {evidence.problems[it]}." for it in TrafficSource if it in evidence.problems
    )
    if evidence.is_openshift and evidence.version and evidence.version >= COUNTS_FEW_FROM:
        notes.append("From OpenShift 4.18, an empty APIRequestCount list proves nothing.")
    elif evidence.is_openshift and TrafficSource.REQUEST_COUNTS not in evidence.problems:
        notes.append("APIRequestCount shows silence only as a whole, recent list.")
    return " ".join([*notes, "Polling /metrics, or a recent and unfiltered audit log, would tell."])


RULES: list[Callable[[Upgrade], Iterator[Reason]]] = [
    _callers,
    _gates,
    _upgradeable,
    _version,
    _horizon,
    _helm,
    _files,
    _coverage,
]

"""Can this cluster upgrade to that release? Each rule gives reasons, and the worst decides."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from collectors.releases import Minor
from collectors.removals.apis import Api
from collectors.removals.readiness.callers import Standing
from collectors.removals.readiness.coverage import COUNTS_FEW_FROM, Coverage, at_risk, coverage_of
from collectors.removals.readiness.evidence import Evidence
from collectors.removals.readiness.findings import Finding, removal_findings
from collectors.removals.readiness.wording import counted, duration, listed
from collectors.removals.table import KNOWN_UNTIL
from collectors.removals.usage import Witness


class Verdict(StrEnum):
    """Worst first."""

    BLOCKED = "blocked"
    UNKNOWN = "unknown"
    READY = "ready"

    @property
    def rank(self) -> int:
        return list(Verdict).index(self)


class Reason(NamedTuple):
    verdict: Verdict
    text: str
    command: str = ""


@dataclass(frozen=True)
class Readiness:
    """`target` is None only where neither it nor the cluster's version was given."""

    evidence: Evidence
    target: Minor | None
    findings: list[Finding]
    at_risk: list[Api]
    coverage: Coverage
    reasons: tuple[Reason, ...] = ()

    @property
    def verdict(self) -> Verdict:
        return self.reasons[0].verdict

    @property
    def target_name(self) -> str:
        return self.evidence.name(self.target) if self.target else "the next release"

    @property
    def blocking(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.blocking]


def assess(evidence: Evidence, target: Minor | None = None) -> Readiness:
    target = target or evidence.next_release
    apis = at_risk(evidence, target or KNOWN_UNTIL)
    findings = removal_findings(evidence, target or KNOWN_UNTIL)
    # What was called is evidently served, whatever discovery says.
    apis = sorted({*apis, *(finding.api for finding in findings if finding.callers)})
    case = Readiness(evidence, target, findings, apis, coverage_of(evidence, apis))
    if target and evidence.version and target <= evidence.version:
        done = f"The cluster already runs {evidence.name(evidence.version)}."
        return replace(case, reasons=(Reason(Verdict.READY, done),))
    reasons = [reason for rule in _RULES for reason in rule(case)]
    # Good news would mislead beside bad, so it stands only where there is no other.
    bad = sorted(
        (it for it in reasons if it.verdict is not Verdict.READY), key=lambda it: it[0].rank
    )
    return replace(case, reasons=tuple(bad or reasons))


def _callers(case: Readiness) -> Iterator[Reason]:
    for finding in case.findings:
        goes = f"{finding.api} goes in {case.evidence.name(finding.removed_in or KNOWN_UNTIL)}"
        if blocking := finding.callers_that(Standing.BLOCKS):
            who = listed([caller.name for caller in blocking])
            requests = counted(sum(caller.requests for caller in blocking), "request")
            ask = " An audit log would name them." * any(not it.user for it in blocking)
            yield Reason(Verdict.BLOCKED, f"{goes}, and had {requests} from {who}.{ask}")
        if releases := finding.writers.releases:
            yield Reason(
                Verdict.BLOCKED, f"{goes}, and Helm has it deployed in {listed(releases)}."
            )
        unsure = finding.callers_that(Standing.UNKNOWN)
        for why in dict.fromkeys(caller.why for caller in unsure):
            who = listed([caller.name for caller in unsure if caller.why == why])
            yield Reason(Verdict.UNKNOWN, f"{goes}, and is called by {who}: {why}.")


def _gates(case: Readiness) -> Iterator[Reason]:
    for gate in case.evidence.gates:
        yield Reason(Verdict.BLOCKED, f"Admin gate {gate.key} is open. {gate.text}", gate.command)


def _upgradeable(case: Readiness) -> Iterator[Reason]:
    evidence = case.evidence
    if evidence.not_upgradeable:
        yield Reason(
            Verdict.BLOCKED, f"ClusterVersion has Upgradeable=False: {evidence.not_upgradeable}"
        )
    elif evidence.is_openshift and (evidence.not_upgradeable is None):
        cause = evidence.problems.get("clusterversion", "poll the cluster, or ingest that object")
        yield Reason(
            Verdict.UNKNOWN, f"ClusterVersion can forbid an upgrade, and is unread: {cause}."
        )


def _version(case: Readiness) -> Iterator[Reason]:
    if case.evidence.version is None:
        cause = case.evidence.problems.get("version", "ingest with --cluster-version")
        yield Reason(Verdict.UNKNOWN, f"The cluster's version isn't known: {cause}.")
    elif case.target and case.target > KNOWN_UNTIL:
        known = f"This Watchkeeper knows the removals up to Kubernetes {KNOWN_UNTIL}"
        yield Reason(Verdict.UNKNOWN, f"{known}. For {case.target}, upgrade Watchkeeper.")


def _helm(case: Readiness) -> Iterator[Reason]:
    if case.at_risk and (cause := case.evidence.problems.get("helmreleases")):
        yield Reason(Verdict.UNKNOWN, f"Helm releases are to be checked, but are unread: {cause}.")


def _coverage(case: Readiness) -> Iterator[Reason]:
    evidence, (total, by_source) = case.evidence, case.coverage
    seen = listed([f"{source.label} for {duration(time)}" for source, time in by_source.items()])
    enough = by_source and total >= evidence.min_coverage
    undated = [str(api) for api in case.at_risk if api in evidence.undated]
    if evidence.version is None:
        return
    if not case.at_risk:
        yield Reason(Verdict.READY, f"{case.target_name} removes nothing that this cluster serves.")
    elif undated and Witness.METRICS not in evidence.problems and not enough:
        called = f"/metrics counts calls to {listed(undated)}, but can't say how long ago"
        yield Reason(Verdict.UNKNOWN, f"{called}. Keep polling, or add an audit log.")
    elif not by_source:
        yield Reason(Verdict.UNKNOWN, f"Nothing is watching for calls. {_how_to_watch(evidence)}")
    elif not enough:
        more = f"{duration(evidence.min_coverage)} are needed: keep polling, or add audit logs"
        yield Reason(Verdict.UNKNOWN, f"Calls have been watched through {seen}, and {more}.")
    else:
        going = counted(len(case.at_risk), "API")
        nothing = f"Nothing that blocks has called the {going} that {case.target_name} removes"
        yield Reason(Verdict.READY, f"{nothing}, as watched through {seen}.")


def _how_to_watch(evidence: Evidence) -> str:
    notes = [f"{it.label}: {evidence.problems[it]}." for it in Witness if it in evidence.problems]
    if evidence.is_openshift and evidence.version and evidence.version >= COUNTS_FEW_FROM:
        notes.append("From OpenShift 4.18, an empty APIRequestCount list proves nothing.")
    return " ".join([*notes, "Polling /metrics, or a recent and unfiltered audit log, would tell."])


_RULES: list[Callable[[Readiness], Iterator[Reason]]] = [
    _callers,
    _gates,
    _upgradeable,
    _version,
    _helm,
    _coverage,
]

"""Each rule looks at an upgrade, and yields the reasons that it finds for a verdict."""

from collections.abc import Callable, Iterator
from enum import StrEnum
from typing import NamedTuple

from collectors.formats.formatting import counted, duration, listed
from collectors.formats.releases import Minor
from collectors.removals.readiness.callers import Standing
from collectors.removals.readiness.coverage import COUNTS_LIMITED_FROM
from collectors.removals.readiness.evidence import Evidence
from collectors.removals.readiness.upgrade import Upgrade
from collectors.removals.table import KNOWN_UNTIL
from collectors.removals.usage import TrafficSource

LAST_OPENSHIFT_4, OPENSHIFT_5 = Minor(4, 23), Minor(5, 0)


class Verdict(StrEnum):
    """The verdicts are listed from worst to best."""

    BLOCKED = "blocked"
    UNKNOWN = "unknown"
    READY = "ready"

    @property
    def rank(self) -> int:
        return list(Verdict).index(self)


class Reason(NamedTuple):
    """One reason for a verdict. `brief` fits in a table's cell, and `text` is a sentence."""

    verdict: Verdict
    brief: str
    text: str
    command: str = ""

    def __str__(self) -> str:
        return f"{self.text} To acknowledge it: {self.command}" if self.command else self.text


def reasons_for(upgrade: Upgrade) -> list[Reason]:
    """Return the reasons, worst first. Good news is left out wherever there is bad."""
    is_ahead = not (upgrade.is_reached or upgrade.is_past)
    rules = _RULES if is_ahead else [_already_there, _doubts]
    reasons = [reason for rule in rules for reason in rule(upgrade)]
    bad = [reason for reason in reasons if reason.verdict is not Verdict.READY]
    return sorted(bad, key=lambda reason: reason.verdict.rank) or reasons


def _already_there(upgrade: Upgrade) -> Iterator[Reason]:
    runs = f"The cluster already runs {upgrade.evidence.version_name}"
    if upgrade.is_reached:
        yield Reason(Verdict.READY, "Already there", f"{runs}.")
    else:
        text = f"{runs}, so {upgrade.target_name} would be a downgrade. Choose a later target."
        yield Reason(Verdict.UNKNOWN, f"Runs {upgrade.evidence.version_name}", text)


def _callers(upgrade: Upgrade) -> Iterator[Reason]:
    for use in upgrade.in_use:
        goes = f"{use.api} goes in {upgrade.name(use.removed_in or KNOWN_UNTIL)}"
        if blocking := use.callers_that(Standing.BLOCKS):
            who = listed([caller.name for caller in blocking])
            requests = counted(sum(caller.requests for caller in blocking), "request")
            ask = " An audit log would name them." * any(not it.user for it in blocking)
            text = f"{goes}, and had {requests} from {who}.{ask}"
            yield Reason(Verdict.BLOCKED, "Still called", text)
        if releases := use.writers.releases:
            text = f"{goes}, and Helm has it in {listed(releases)}."
            yield Reason(Verdict.BLOCKED, "In a Helm release", text)
        unsure = use.callers_that(Standing.UNKNOWN)
        for why in dict.fromkeys(caller.why for caller in unsure):
            who = listed([caller.name for caller in unsure if caller.why == why])
            text = f"{goes}, and is called by {who}: {why}."
            yield Reason(Verdict.UNKNOWN, why.partition(";")[0].capitalize(), text)
        if waived := use.callers_that(Standing.WAIVED):
            who = listed([caller.name for caller in waived])
            text = f"{goes}. The calls from {who} are waived, and will fail after the upgrade."
            yield Reason(Verdict.READY, "Waived calls will fail", text)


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
        cure = " Ingest `oc get clusterversion -o json`." * evidence.is_snapshot
        text = f"ClusterVersion can forbid an upgrade, and has not been read.{cure}"
        yield Reason(Verdict.UNKNOWN, "ClusterVersion unread", text)


def _doubts(upgrade: Upgrade) -> Iterator[Reason]:
    for doubt in upgrade.doubts:
        yield Reason(Verdict.UNKNOWN, doubt.brief, doubt.text)


def _version(upgrade: Upgrade) -> Iterator[Reason]:
    if upgrade.evidence.version is None:
        cure = " Ingest with --cluster-version." * upgrade.evidence.is_snapshot
        text = f"The cluster's version isn't known.{cure}"
        yield Reason(Verdict.UNKNOWN, "Version not known", text)


def _beyond_the_table(upgrade: Upgrade) -> Iterator[Reason]:
    target = upgrade.target
    if target and (target.kubernetes is None or target.kubernetes > KNOWN_UNTIL):
        known = f"This Watchkeeper knows the removals up to Kubernetes {KNOWN_UNTIL}"
        text = f"{known}. For {target}, upgrade Watchkeeper."
        yield Reason(Verdict.UNKNOWN, "Removals not known yet", text)


def _path_to_openshift_5(upgrade: Upgrade) -> Iterator[Reason]:
    if not (upgrade.target and upgrade.target.openshift == OPENSHIFT_5):
        return
    text = f"OpenShift {OPENSHIFT_5} is reached from 4.22.17 or a later 4.22."
    if upgrade.evidence.version_name == str(LAST_OPENSHIFT_4):
        text += f" No path from {LAST_OPENSHIFT_4} is known."
        yield Reason(Verdict.UNKNOWN, "No known path", text)
    elif upgrade.evidence.is_openshift:
        yield Reason(Verdict.READY, "From 4.22.17 or later", text)


def _helm(upgrade: Upgrade) -> Iterator[Reason]:
    if upgrade.at_risk and upgrade.evidence.awaits_helm:
        text = "Helm releases are to be checked, but have not been polled yet."
        yield Reason(Verdict.UNKNOWN, "Helm releases unread", text)


def _coverage(upgrade: Upgrade) -> Iterator[Reason]:
    evidence, (total, by_source, ended_at, is_enough) = upgrade.evidence, upgrade.coverage
    if evidence.version is None:
        return
    seen = listed([f"{source.label} for {duration(time)}" for source, time in by_source.items()])
    undated = [str(api) for api in upgrade.at_risk if api in evidence.undated]
    if not upgrade.at_risk:
        text = f"{upgrade.target_name} removes nothing that this cluster serves."
        yield Reason(Verdict.READY, "Nothing is removed", text)
    elif is_enough:
        who = "No other caller" if upgrade.waived else "No caller"
        going = f"the {counted(len(upgrade.at_risk), 'API')} gone by {upgrade.target_name}"
        text = f"{who} of {going} stands in the way. Watched through {seen}."
        yield Reason(Verdict.READY, f"Watched for {duration(total)}", text)
    elif undated and TrafficSource.METRICS not in evidence.failing_sources:
        called = f"/metrics counts calls to {listed(undated)}, but can't say how long ago"
        text = f"{called}. Keep polling, or add an audit log."
        yield Reason(Verdict.UNKNOWN, "Undated calls", text)
    elif ended_at:
        since = f"Nothing has watched for calls since {ended_at:%Y-%m-%d %H:%M} UTC"
        yield Reason(Verdict.UNKNOWN, "Nothing is watching", f"{since}. {_HOW_TO_WATCH}")
    elif by_source:
        needed = f"It takes {duration(evidence.min_coverage)}, from further polls, dumps or logs"
        text = f"Calls have been watched only through {seen}. {needed}."
        yield Reason(Verdict.UNKNOWN, f"Watched for only {duration(total)}", text)
    else:
        text = f"Nothing is watching for calls. {_limit_of_counts(evidence)}{_HOW_TO_WATCH}"
        yield Reason(Verdict.UNKNOWN, "Nothing is watching", text)


def _limit_of_counts(evidence: Evidence) -> str:
    if not evidence.is_openshift or TrafficSource.REQUEST_COUNTS in evidence.failing_sources:
        return ""
    if evidence.version and evidence.version >= COUNTS_LIMITED_FROM:
        return "From OpenShift 4.18, an empty APIRequestCount list proves nothing. "
    return "APIRequestCount shows silence only as a whole, recent list. "


_HOW_TO_WATCH = "Polling /metrics, or a recent and unfiltered audit log, would tell."
# Among reasons for the same verdict, the earlier rule's is shown first.
_RULES: list[Callable[[Upgrade], Iterator[Reason]]] = [
    _doubts,
    _callers,
    _gates,
    _upgradeable,
    _version,
    _beyond_the_table,
    _helm,
    _coverage,
    _path_to_openshift_5,
]

"""Can this cluster upgrade to that release? Each rule gives reasons, and the worst decides."""

from dataclasses import dataclass

from collectors.formats.releases import Minor
from collectors.removals.readiness.api_use import ApiUse, removed_apis_in_use
from collectors.removals.readiness.coverage import at_risk, coverage_of
from collectors.removals.readiness.evidence import Evidence
from collectors.removals.readiness.rules import RULES, Reason, Upgrade, Verdict
from collectors.removals.table import KNOWN_UNTIL


@dataclass(frozen=True)
class Readiness(Upgrade):
    reasons: list[Reason]

    @property
    def verdict(self) -> Verdict:
        return self.reasons[0].verdict

    @property
    def blocking(self) -> list[ApiUse]:
        return [finding for finding in self.findings if finding.blocking]


def assess(evidence: Evidence, target: Minor | None = None) -> Readiness:
    target = target or evidence.next_release
    reach = target if target and target.is_kubernetes else KNOWN_UNTIL
    findings = removed_apis_in_use(evidence, reach)
    # What was called is evidently served, whatever discovery says.
    called = (finding.api for finding in findings if finding.callers)
    apis = sorted({*at_risk(evidence, reach), *called})
    upgrade = Upgrade(evidence, target, findings, apis, coverage_of(evidence, apis))
    return Readiness(**vars(upgrade), reasons=_reasons(upgrade))


def _reasons(upgrade: Upgrade) -> list[Reason]:
    running = upgrade.evidence.version
    if upgrade.target and running and upgrade.target <= running:
        text = f"The cluster already runs {upgrade.evidence.name(running)}."
        return [Reason(Verdict.READY, "Already there", text)]
    reasons = [reason for rule in RULES for reason in rule(upgrade)]
    # Good news would mislead beside bad, so it stands only where there is no other.
    bad = [reason for reason in reasons if reason.verdict is not Verdict.READY]
    return sorted(bad, key=lambda reason: reason.verdict.rank) or reasons

"""This matches up the findings by which health and the upgrade checklist report one fault.

Both report a node that is down, for example. A message counts the two findings as one fault, and
shows the worse.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from django.db.models import Q, QuerySet

from collectors.fields import NEVER, digest
from collectors.findings.models import Finding
from collectors.upgrades.checks import cluster_version, nodes, operators, pools

# This maps a rule of the checklist to the health check that finds the same fault.
HEALTH_CHECK_OF = {
    nodes.NOT_READY.name: "node-not-ready",
    nodes.CONTROL_PLANE.name: "node-not-ready",
    operators.UNAVAILABLE.name: "operator-unavailable",
    operators.DEGRADED.name: "operator-degraded",
    pools.DEGRADED.name: "pool-degraded",
    cluster_version.FAILING.name: "version-failing",
}
# This selects the findings that may share their fault with another.
MAY_SHARE_FAULT = Q(subject="health", check_name__in=sorted({*HEALTH_CHECK_OF.values()})) | Q(
    subject="upgrades", key__in=[f"{rule} " for rule in HEALTH_CHECK_OF]
)
# The functions below need only these fields of a finding.
FAULT_FIELDS = "cluster", "subject", "identity", "check_name", "name", "key", "severity_rank"


def fault_of(finding: Finding) -> int:
    """Return a number that is the same for all findings of one fault, now and when it recurs."""
    if check := _shared_check(finding):
        return digest(finding.cluster_id, check, finding.name)
    return digest(finding.cluster_id, finding.subject, finding.identity)


def worst_by_fault(findings: Iterable[Finding]) -> dict[int, Finding]:
    return {fault_of(it): it for it in sorted(findings, key=_worst_first, reverse=True)}


def count_faults(open_findings: QuerySet[Finding]) -> int:
    shared = open_findings.filter(MAY_SHARE_FAULT).only(*FAULT_FIELDS)
    return open_findings.exclude(MAY_SHARE_FAULT).count() + len(worst_by_fault(shared))


def without_repeats(findings: Iterable[Finding], known: Iterable[Finding] = ()) -> list[Finding]:
    """Leave out a finding if a worse one, or a `known` one, had its fault at the same time."""
    kept, by_fault = [], defaultdict(list)
    for finding in known:
        by_fault[fault_of(finding)].append(finding)
    for finding in sorted(findings, key=_worst_first):
        if _shared_check(finding):
            if _overlaps(finding, others := by_fault[fault_of(finding)]):
                continue
            others.append(finding)
        kept.append(finding)
    return kept


def _shared_check(finding: Finding) -> str | None:
    if finding.subject == "upgrades":
        return HEALTH_CHECK_OF.get(finding.key.partition(" ")[0])
    is_shared = finding.subject == "health" and finding.check_name in HEALTH_CHECK_OF.values()
    return finding.check_name if is_shared else None


def _worst_first(finding: Finding) -> tuple[int, bool, int]:
    """If two are equally bad, health's is first, as its words are about the fault itself."""
    return finding.severity_rank, finding.subject != "health", finding.pk


def _overlaps(finding: Finding, others: Sequence[Finding]) -> bool:
    return any(
        it.subject != finding.subject
        and it.since <= (finding.until or NEVER)
        and finding.since <= (it.until or NEVER)
        for it in others
    )

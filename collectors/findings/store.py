"""This stores a judgement: it opens, updates and closes the cluster's findings."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Max

from collectors.clusters.models import Cluster, State
from collectors.clusters.trust import trust_in
from collectors.fields import NEVER, digest
from collectors.findings.changes.of_findings import record_closed, record_opened
from collectors.findings.models import Assessment, Finding
from collectors.findings.signals import FindingChanges, findings_changed
from collectors.storage.bulk import ids_in
from collectors.subjects.judgement import Judgement, Problem


def summary_fields(
    cluster: Cluster, judgement: Judgement, sources: Sequence[str]
) -> dict[str, Any]:
    """Return the columns of an assessment that follow from its judgement."""
    summary, trust = judgement.summary, trust_in(cluster, sources)
    return {
        **vars(summary),
        "figures": judgement.figures,
        "sources": list(sources),
        "trust_level": trust.level,
        "trusted_tone": summary.given(trust).tone,
        "valid_until": min(filter(None, [judgement.valid_until, trust.changes_at, NEVER])),
    }


def unread_sources(assessment: Assessment) -> list[str]:
    """Return the sources that no poll has yet read to their end, or found absent or forbidden."""
    is_first = not assessment.rules
    return [
        name
        for name, status in assessment.cluster.statuses.items()
        if status.outcome == State.PENDING
        or (not status.state.is_answer and (is_first or name in assessment.unread_sources))
    ]


def store_findings(assessment: Assessment, judgement: Judgement, opened: list[Finding]) -> None:
    """Make the open findings match the judgement. Call it in a transaction."""
    cluster, before = assessment.cluster, {finding.identity: finding for finding in opened}
    # If a judge reports one problem twice, the worst report is kept.
    worst_last = sorted(judgement.problems, key=lambda problem: -problem.severity.rank)
    reported = {_identity(problem): problem for problem in worst_last}
    new, worsened = [], []
    for identity, problem in reported.items():
        fields = _finding_fields(assessment, problem)
        if (finding := before.get(identity)) is None:
            since = min(problem.since or NEVER, cluster.now())
            new.append(Finding(cluster=cluster, identity=identity, since=since, **fields))
        elif changed := {key: it for key, it in fields.items() if getattr(finding, key) != it}:
            Finding.objects.filter(pk=finding.pk).update(**changed)
            if problem.severity.rank < finding.severity_rank:
                worsened.append(finding)
    _open(assessment, new)
    # What a first look finds was there before it, unless the evidence tells when it began.
    is_first_look = cluster.is_snapshot or not assessment.rules or assessment.unread_sources
    undated = {key for key, it in reported.items() if is_first_look and it.since is None}
    record_opened(cluster, new, undated)
    closed = _close(cluster, judgement, [it for key, it in before.items() if key not in reported])
    if new or worsened or closed:
        findings_changed.send(FindingChanges(assessment, new, worsened, closed))


def _open(assessment: Assessment, new: list[Finding]) -> None:
    """A problem that has come back began no earlier than its last finding closed."""
    if not new:
        return
    closed = assessment.cluster.findings.filter(subject=assessment.subject, until__isnull=False)
    closed_at = dict(closed.values_list("identity").annotate(Max("until")).order_by())
    for finding in new:
        finding.since = max(finding.since, closed_at.get(finding.identity, finding.since))
    Finding.objects.bulk_create(new, batch_size=500)


def _close(cluster: Cluster, judgement: Judgement, unreported: list[Finding]) -> list[Finding]:
    """Only evidence closes a finding. Without evidence, it stays open and is unconfirmed."""
    ended, unconfirmed = [], []
    for finding in unreported:
        finding.cluster = cluster
        if finding.trust.is_complete and judgement.can_close(finding.as_problem()):
            ended.append(finding)
        elif finding.was_confirmed:
            unconfirmed.append(finding.pk)
    if ended:
        now = cluster.now()
        Finding.objects.filter(pk__in=ids_in([it.pk for it in ended])).update(until=now)
        record_closed(cluster, ended, now)
    if unconfirmed:
        Finding.objects.filter(pk__in=ids_in(unconfirmed)).update(was_confirmed=False)
    return ended


def _identity(problem: Problem) -> int:
    return digest(problem.check, problem.kind, problem.namespace, problem.name, problem.key)


def _finding_fields(assessment: Assessment, problem: Problem) -> dict[str, Any]:
    copied = "kind", "namespace", "name", "key", "title", "message", "fix", "url", "details"
    return {
        **{name: getattr(problem, name) for name in (*copied, "managed_cluster")},
        "subject": assessment.subject,
        "check_name": problem.check,
        "group": digest(assessment.subject, problem.check, problem.title),
        "severity_rank": problem.severity.rank,
        "sources": assessment.sources if problem.sources is None else list(problem.sources),
        "was_confirmed": problem.confirmed,
    }

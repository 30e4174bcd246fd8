"""This records each finding's opening and closing as changes."""

from collections.abc import Container, Sequence
from datetime import datetime

from collectors.clusters.models import Cluster
from collectors.fields import NEVER, digest
from collectors.findings.changes.moments import insert_changes
from collectors.findings.changes.states import end_states
from collectors.findings.models import Change, ChangeTone, Finding, Lane
from collectors.storage.bulk import ids_in
from collectors.subjects.judgement import Severity

OPEN, CLOSED = "open", "closed"
_TONES = {Severity.ERROR: ChangeTone.BAD, Severity.WARNING: ChangeTone.WARN}


def record_opened(cluster: Cluster, findings: Sequence[Finding], undated: Container[int]) -> None:
    """The findings whose identities are `undated` were first seen then, and began earlier."""
    changes = [_change(finding, finding.since, NEVER, OPEN) for finding in findings]
    for change, finding in zip(changes, findings, strict=True):
        change.tone = _TONES.get(finding.severity, ChangeTone.NONE)
        change.reported_at = None if finding.identity in undated else finding.since
    insert_changes(cluster, changes)


def record_closed(cluster: Cluster, findings: Sequence[Finding], time: datetime) -> None:
    changes = [_change(finding, time, time, CLOSED) for finding in findings]
    for change in changes:
        change.before, change.tone = OPEN, ChangeTone.OK
    series = ids_in([it.series for it in changes])
    end_states(Change.objects.filter(series__in=series, until=NEVER), time)
    insert_changes(cluster, changes)


def _change(finding: Finding, time: datetime, until: datetime, after: str) -> Change:
    return Change(
        series=digest(finding.cluster_id, finding.subject, finding.identity),
        time=time,
        until=until,
        lane=Lane.FINDINGS,
        kind=finding.kind,
        namespace=finding.namespace,
        name=finding.name,
        what=finding.check_name,
        after=after,
        message=finding.title,
        managed_cluster=finding.managed_cluster,
        url=finding.url,
    )

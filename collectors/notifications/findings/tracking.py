"""This writes a notice when a finding changes, or when a rule first learns of an open one."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.findings.models import Assessment, Finding
from collectors.findings.signals import FindingChanges
from collectors.findings.validity import rules_of
from collectors.notifications.findings.faults import (
    FAULT_FIELDS,
    MAY_SHARE_FAULT,
    fault_of,
    worst_by_fault,
)
from collectors.notifications.findings.waivers import waived_among
from collectors.notifications.models import Notice, Rule
from collectors.sources.discovered import UNAVAILABLE
from collectors.storage import bulk
from collectors.storage.bulk import chunks, ids_in
from collectors.storage.database import Pause
from collectors.subjects.registry import subjects
from collectors.upgrades.checks.support import ENDED, ENDING

Cause = Notice.Cause
CLUSTERS_AT_ONCE = 50
# The subjects judge a poll's data one after the other, within this time.
JUDGED_WITHIN = timedelta(seconds=10)


def note_finding_changes(sender: FindingChanges, **_: Any) -> None:
    """This runs in the transaction that stores the findings, so no change can be lost."""
    if sender.assessment.cluster.is_snapshot:
        return
    if not (rules := list(Rule.objects.filter(kind=Rule.Kind.FINDINGS, paused=False))):
        return
    causes, now = _causes(sender), timezone.now()
    waived = waived_among(sender.closed, now)
    for rule in rules:
        notices = {it.key: it for it in _changed_notices(rule, sender, causes, waived, now)}
        bulk.save(Notice, notices.values(), ("rule", "key"))
    Notice.objects.filter(finding__in=ids_in(waived)).delete()


def note_backlog(rule: Rule, now: datetime) -> None:
    """Note the open findings that the rule doesn't know of, as when it or a label is new."""
    known = Notice.objects.filter(rule=rule, finding=OuterRef("pk"))
    unknown, pause = rule.chosen_findings().filter(~Exists(known), until=None), Pause()
    clusters = sorted(unknown.values_list("cluster", flat=True).distinct())
    for batch in chunks(clusters, CLUSTERS_AT_ONCE):
        with transaction.atomic():
            locked = Cluster.objects.filter(pk__in=batch).lock()
            found = unknown.filter(cluster__in=locked).only(*FAULT_FIELDS)
            worst = worst_by_fault(found)
            # A notice may already follow the same fault through another subject's finding.
            followed = rule.notices.filter(key__in=ids_in(worst), finding__until=None)
            notices = _notices(rule, worst.keys() - set(followed.values_list("key", flat=True)))
            for fault, notice in notices.items():
                notice.record(worst[fault], Cause.BACKLOG, now, is_transition=True)
            bulk.save(Notice, notices.values(), ("rule", "key"))
        pause.if_due()


def _changed_notices(
    rule: Rule, changes: FindingChanges, causes: dict[int, Cause], waived: set[int], now: datetime
) -> Iterator[Notice]:
    """A notice follows the worst open finding of its fault, so it closes with the last of them."""
    opened, closed = {it.pk for it in changes.opened}, {it.pk for it in changes.closed}
    cluster = changes.assessment.cluster_id
    of_cluster = rule.chosen_findings().filter(cluster=cluster, until=None)
    relevant = of_cluster.filter(Q(pk__in=ids_in(causes)) | MAY_SHARE_FAULT).only(*FAULT_FIELDS)
    worst, chosen = worst_by_fault(relevant), {it.pk for it in relevant}
    were_open = (chosen | closed) - opened
    changed = [*changes.opened, *changes.worsened, *changes.closed]
    notices = _notices(rule, {fault_of(it) for it in changed})
    just_closed = _just_closed(rule, cluster, now) if closed else {}
    for finding in changed:
        notice = notices[fault_of(finding)]
        # A rule reports a closing only if it knew of the finding.
        has_closed = finding.pk in closed and notice.finding_id == finding.pk
        if notice.key in worst and (has_closed or finding.pk in chosen):
            is_new = finding.pk in opened and notice.finding_id not in were_open
            notice.record(worst[notice.key], causes[finding.pk], now, is_transition=is_new)
            yield notice
        elif has_closed and finding.pk not in waived:
            shown = just_closed.get(notice.key, finding)
            notice.record(shown, causes[finding.pk], now, is_transition=True)
            yield notice


def _just_closed(rule: Rule, cluster: int, now: datetime) -> dict[int, Finding]:
    """Return each fault's worst finding that has just closed, as its first message showed that."""
    of_cluster = rule.chosen_findings().filter(MAY_SHARE_FAULT, cluster=cluster)
    closed = list(of_cluster.filter(until__gte=now - JUDGED_WITHIN))
    waived = waived_among(closed, now)
    return worst_by_fault(it for it in closed if it.pk not in waived)


def _notices(rule: Rule, faults: set[int]) -> dict[int, Notice]:
    """Return the stored notice, or else a new one, for each fault."""
    stored = {it.key: it for it in rule.notices.filter(key__in=ids_in(faults))}
    return {fault: stored.get(fault) or Notice(rule=rule, key=fault) for fault in faults}


def _causes(changes: FindingChanges) -> dict[int, Cause]:
    before = changes.assessment
    changed = [*changes.opened, *changes.worsened, *changes.closed]
    if before.rules != rules_of(subjects[before.subject]):
        return {it.pk: Cause.BACKLOG for it in changed}
    return {
        **{it.pk: Cause.EVIDENCE for it in changed},
        **{it.pk: Cause.WORSENED for it in changes.worsened},
        **{it.pk: Cause.BACKLOG for it in changes.opened if _is_first_reading(before, it)},
        **{it.pk: Cause.REPLACED for it in changes.closed if _fails_otherwise(it)},
        **{it.pk: Cause.REPLACED for it in changes.closed if _support_ran_out(it, changes)},
    }


def _support_ran_out(closed: Finding, changes: FindingChanges) -> bool:
    """Say whether "support ends soon" closed only because the support has now ended."""
    rule, _, release = closed.key.partition(" ")
    return rule == ENDING.name and any(it.key == f"{ENDED.name} {release}" for it in changes.opened)


def _is_first_reading(before: Assessment, finding: Finding) -> bool:
    sources = [_failed_source(finding)] if finding.subject == "sources" else finding.sources
    return not set(sources).isdisjoint(before.unread_sources)


def _failed_source(finding: Finding) -> str:
    """Return the source that failed. For a whole cluster, that is the first one read: `version`."""
    return finding.name if finding.kind == "Source" else "version"


def _fails_otherwise(closed: Finding) -> bool:
    """Say whether a source's finding closed although the source still isn't read."""
    if closed.subject != "sources":
        return False
    status = closed.cluster.statuses.get(_failed_source(closed))
    if closed.check_name != UNAVAILABLE and not (status and status.outcome.is_answer):
        return True
    failing = Finding.objects.filter(cluster=closed.cluster_id, subject="sources", until=None)
    return failing.filter(kind=closed.kind, name=closed.name).exists()

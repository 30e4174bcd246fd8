"""This writes the notices: as findings change, and for those that a rule doesn't know of yet."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from collectors.clusters.models import Cluster, State
from collectors.findings.models import Assessment, Finding
from collectors.findings.signals import Turnover
from collectors.findings.validity import rules_of
from collectors.notifications.findings.waivers import waived_among
from collectors.notifications.models import Notice, Rule
from collectors.sources.discovered import UNAVAILABLE
from collectors.storage import bulk
from collectors.storage.bulk import chunks, ids_in
from collectors.storage.database import Pause
from collectors.subjects.registry import subjects

Cause = Notice.Cause
CLUSTERS_AT_ONCE = 50
_ANSWERED = State.OK, State.NOT_INSTALLED, State.FORBIDDEN


def note_turnover(sender: Turnover, **_: Any) -> None:
    """This runs in the transaction that stores the findings, so no change can be lost."""
    if sender.assessment.cluster.is_snapshot:
        return
    if not (rules := list(Rule.objects.filter(kind=Rule.Kind.FINDINGS, paused=False))):
        return
    causes, now = _causes(sender), timezone.now()
    waived, worsened = waived_among(sender.closed, now), {it.pk for it in sender.worsened}
    Notice.objects.filter(finding__in=ids_in(waived)).delete()
    closed = [it for it in sender.closed if it.pk not in waived]
    still_open = [*sender.opened, *sender.worsened]
    for rule in rules:
        chosen = rule.chosen_findings().filter(pk__in=ids_in([it.pk for it in still_open]))
        wanted = set(chosen.values_list("pk", flat=True)) if still_open else set()
        starting = [it for it in still_open if it.pk in wanted]
        notices = _notices(rule, [*starting, *closed])
        # A rule speaks of a closing only if it knew of the finding.
        ending = [it for it in closed if notices[it.pk].finding_id == it.pk]
        for it in (*starting, *ending):
            notices[it.pk].record(it, causes[it.pk], now, turns=it.pk not in worsened)
        bulk.save(Notice, [notices[it.pk] for it in (*starting, *ending)], ("rule", "key"))


def note_backlog(rule: Rule, now: datetime) -> None:
    """Note the open findings that the rule doesn't know of, as when it or a label is new."""
    known = Notice.objects.filter(rule=rule, finding=OuterRef("pk"))
    unknown, pause = rule.chosen_findings().filter(~Exists(known), until=None), Pause()
    clusters = sorted(unknown.values_list("cluster", flat=True).distinct())
    for batch in chunks(clusters, CLUSTERS_AT_ONCE):
        with transaction.atomic():
            locked = Cluster.objects.filter(pk__in=batch).lock()
            findings = list(
                unknown.filter(cluster__in=locked).only("cluster", "subject", "identity")
            )
            notices = _notices(rule, findings)
            for finding in findings:
                notices[finding.pk].record(finding, Cause.BACKLOG, now, turns=True)
            bulk.save(Notice, notices.values(), ("rule", "key"))
        pause.if_due()


def _notices(rule: Rule, findings: Iterable[Finding]) -> dict[int, Notice]:
    """Return the stored notice, or else a new one, for each finding's id."""
    if not (keys := {finding.pk: Notice.key_of(finding) for finding in findings}):
        return {}
    stored = {it.key: it for it in rule.notices.filter(key__in=ids_in(keys.values()))}
    return {pk: stored.get(key) or Notice(rule=rule, key=key) for pk, key in keys.items()}


def _causes(turnover: Turnover) -> dict[int, Cause]:
    before = turnover.assessment
    changed = [*turnover.opened, *turnover.worsened, *turnover.closed]
    if before.rules != rules_of(subjects[before.subject]):
        return {it.pk: Cause.BACKLOG for it in changed}
    return {
        **{it.pk: Cause.EVIDENCE for it in changed},
        **{it.pk: Cause.WORSENED for it in turnover.worsened},
        **{it.pk: Cause.BACKLOG for it in turnover.opened if _is_first_reading(before, it)},
        **{it.pk: Cause.REPLACED for it in turnover.closed if _fails_otherwise(it)},
    }


def _is_first_reading(before: Assessment, finding: Finding) -> bool:
    sources = [_failed_source(finding)] if finding.subject == "sources" else finding.sources
    return not set(sources).isdisjoint(before.unread_sources)


def _failed_source(finding: Finding) -> str:
    """The version stands for the whole cluster, as every visit reads it first."""
    return finding.name if finding.kind == "Source" else "version"


def _fails_otherwise(closed: Finding) -> bool:
    """Say whether a source's finding closed although the source still isn't read."""
    if closed.subject != "sources":
        return False
    status = closed.cluster.statuses.get(_failed_source(closed))
    if closed.check_name != UNAVAILABLE and not (status and status.outcome in _ANSWERED):
        return True
    failing = Finding.objects.filter(cluster=closed.cluster_id, subject="sources", until=None)
    return failing.filter(kind=closed.kind, name=closed.name).exists()

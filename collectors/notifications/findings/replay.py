"""This replays the stored findings through a rule, for the preview. It writes nothing.

A finding keeps only its latest severity, so the replay can't show one getting worse.
"""

from collections import deque
from collections.abc import Iterator
from copy import copy
from datetime import datetime, timedelta
from functools import partial

from django.db.models import Q

from collectors.findings.models import Finding
from collectors.notifications.findings.faults import fault_of, without_repeats
from collectors.notifications.findings.formatting import draft_of
from collectors.notifications.findings.grouping import LONGEST_WAIT
from collectors.notifications.findings.waivers import waived_among
from collectors.notifications.findings.writing import take_items
from collectors.notifications.models import Notice, Rule
from collectors.notifications.preview_outbox import PreviewOutbox

MOST_FINDINGS = 20_000
# What began before its cluster was this old is taken to have been open when it was added.
FIRST_POLLS = timedelta(seconds=30)


def replay_findings(rule: Rule, start: datetime, end: datetime, outbox: PreviewOutbox) -> None:
    changed = rule.chosen_findings().filter(Q(since__gte=start) | Q(until__gte=start))
    findings = list(changed.order_by("-pk").prefetch_related("cluster")[:MOST_FINDINGS])
    outbox.is_cut_short = len(findings) == MOST_FINDINGS
    findings = without_repeats(findings)
    waived = waived_among([it for it in findings if it.until], end)
    notices = {fault_of(it): _already_reported(it) for it in findings if _opened_at(it) < start}
    transitions = deque(sorted(_transitions(findings, start), key=lambda it: (it[0], it[1].pk)))
    waiting: dict[int, Notice] = {}
    while transitions or waiting:
        send_at = _send_at(waiting, outbox)
        if transitions and (send_at is None or transitions[0][0] <= send_at):
            _record_transitions(transitions, send_at, notices, waiting, waived)
        elif send_at and send_at <= end:
            ready = [it for it in waiting.values() if (it.waiting_since or end) <= send_at]
            first = min(it.waiting_since or end for it in ready)
            if items := take_items(rule, ready, send_at):
                make_draft = partial(draft_of, rule, items, is_replay=True)
                outbox.write(make_draft, first + LONGEST_WAIT, send_at)
            waiting = {key: it for key, it in waiting.items() if it.waiting_since}
        else:
            return


def _record_transitions(
    transitions: deque[tuple[datetime, Finding]],
    until: datetime | None,
    notices: dict[int, Notice],
    waiting: dict[int, Notice],
    waived: set[int],
) -> None:
    """Record the next opening or closing, and those that follow before a message could leave."""
    soonest = transitions[0][0] + LONGEST_WAIT
    while transitions and transitions[0][0] <= min(until or soonest, soonest):
        time, finding = transitions.popleft()
        key = fault_of(finding)
        if finding.until and finding.pk in waived:
            notices.pop(key, None)
            waiting.pop(key, None)
            continue
        is_backlog = not finding.until and time > finding.since
        cause = Notice.Cause.BACKLOG if is_backlog else Notice.Cause.EVIDENCE
        waiting[key] = notices.setdefault(key, Notice(key=key))
        waiting[key].record(finding, cause, time, is_transition=True)


def _send_at(waiting: dict[int, Notice], outbox: PreviewOutbox) -> datetime | None:
    first = min(filter(None, (it.waiting_since for it in waiting.values())), default=None)
    return first and outbox.first_room(first + LONGEST_WAIT)


def _transitions(findings: list[Finding], start: datetime) -> Iterator[tuple[datetime, Finding]]:
    """Yield each opening and closing, with the finding as it was then."""
    for finding in findings:
        if (opened_at := _opened_at(finding)) >= start:
            while_open = copy(finding)
            while_open.until = None
            yield opened_at, while_open
        if finding.until:
            yield finding.until, finding


def _opened_at(finding: Finding) -> datetime:
    first_read = finding.cluster.created_at + FIRST_POLLS
    return max(finding.since, min(first_read, finding.until or first_read))


def _already_reported(finding: Finding) -> Notice:
    return Notice(reported=Notice.Reported.OPEN, reported_rank=finding.severity_rank)

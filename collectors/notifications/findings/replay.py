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
from collectors.notifications.findings.gathering import FOR_NEWS
from collectors.notifications.findings.telling import take_items
from collectors.notifications.findings.waivers import waived_among
from collectors.notifications.findings.wording import draft_of
from collectors.notifications.models import Notice, Rule
from collectors.notifications.pretending import PretendOutbox

MOST_FINDINGS = 20_000
# What began before its cluster was this old is taken to have been open when it was added.
FIRST_POLLS = timedelta(seconds=30)


def replay_findings(rule: Rule, start: datetime, end: datetime, outbox: PretendOutbox) -> None:
    changed = rule.chosen_findings().filter(Q(since__gte=start) | Q(until__gte=start))
    findings = list(changed.order_by("-pk").prefetch_related("cluster")[:MOST_FINDINGS])
    outbox.is_cut_short = len(findings) == MOST_FINDINGS
    waived = waived_among([it for it in findings if it.until], end)
    notices = {Notice.key_of(it): _told(it) for it in findings if _opened_at(it) < start}
    turns = deque(sorted(_turns(findings, start), key=lambda turn: (turn[0], turn[1].pk)))
    waiting: dict[int, Notice] = {}
    while turns or waiting:
        tell_at = _tell_at(waiting, outbox)
        if turns and (tell_at is None or turns[0][0] <= tell_at):
            _take_turns(turns, tell_at, notices, waiting, waived)
        elif tell_at and tell_at <= end:
            ready = [it for it in waiting.values() if (it.waiting_since or end) <= tell_at]
            first = min(it.waiting_since or end for it in ready)
            if items := take_items(rule, ready, tell_at):
                word = partial(draft_of, rule, items, is_replay=True)
                outbox.write(word, first + FOR_NEWS.longest, tell_at)
            waiting = {key: it for key, it in waiting.items() if it.waiting_since}
        else:
            return


def _take_turns(
    turns: deque[tuple[datetime, Finding]],
    until: datetime | None,
    notices: dict[int, Notice],
    waiting: dict[int, Notice],
    waived: set[int],
) -> None:
    """Record the next turn, and those that follow it before any message could leave."""
    soonest = turns[0][0] + FOR_NEWS.longest
    while turns and turns[0][0] <= min(until or soonest, soonest):
        time, finding = turns.popleft()
        key = Notice.key_of(finding)
        if finding.until and finding.pk in waived:
            notices.pop(key, None)
            waiting.pop(key, None)
            continue
        is_backlog = not finding.until and time > finding.since
        cause = Notice.Cause.BACKLOG if is_backlog else Notice.Cause.EVIDENCE
        waiting[key] = notices.setdefault(key, Notice(key=key))
        waiting[key].record(finding, cause, time, turns=True)


def _tell_at(waiting: dict[int, Notice], outbox: PretendOutbox) -> datetime | None:
    first = min(filter(None, (it.waiting_since for it in waiting.values())), default=None)
    return first and outbox.first_room(first + FOR_NEWS.longest)


def _turns(findings: list[Finding], start: datetime) -> Iterator[tuple[datetime, Finding]]:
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


def _told(finding: Finding) -> Notice:
    return Notice(told=Notice.Told.OPEN, told_rank=finding.severity_rank, told_at=finding.since)
